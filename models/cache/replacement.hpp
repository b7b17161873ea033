#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/policies/policies.hpp"

namespace warpline::models {

/// Puts a ReplacementPolicy in charge of a TagArray, which is otherwise LRU. `request()` gives the MemoryRequest, and
/// is called only if there is a policy to show it to.
class Replacement {
 public:
  using Way = std::uint32_t;

  /// `kind` and `name` must outlive it.
  Replacement(std::unique_ptr<ReplacementPolicy> policy, std::size_t ways, std::string_view kind, std::string_view name)
      : policy_(std::move(policy)), ways_(policy_ ? ways : 0), kind_(kind), name_(name) {}

  bool is_lru() const { return !policy_; }

  template <class Request>
  void hit(Way way, Request&& request) {
    if (policy_) [[unlikely]] {
      policy_->hit(request(), ways_[way]);
    }
  }

  /// The way that the caller must now give to the request's line, or kNoWay for one that bypasses the cache.
  /// `is_current(tag)` is false for a line that has been invalidated.
  template <class Tags, class Request, class IsCurrent>
  Way place(Tags& tags, Way set, Request&& request, IsCurrent&& is_current) {
    const Way oldest = tags.victim(set);
    return !policy_ || oldest == Tags::kNoWay ? oldest : ask(tags, set, request(), is_current);
  }

 private:
  template <class Tags, class IsCurrent>
  [[gnu::noinline]] Way ask(Tags& tags, Way set, const MemoryRequest& request, IsCurrent&& is_current) {
    for (Way way = set; way < set + tags.ways(); ++way) {
      ways_[way] = {tags.holds_a_line(way) && is_current(tags.tag(way)), tags[way].pinned(),
                    static_cast<std::uint8_t>(tags.age(way)), ways_[way].state};
    }
    const std::optional<unsigned> chosen = policy_->victim(request, {tags.set_number(set), {&ways_[set], tags.ways()}});
    if (!chosen) return Tags::kNoWay;
    if (*chosen >= tags.ways()) refuse_choice(kind_, name_, "way " + std::to_string(*chosen) + ", which no set has");
    if (tags[set + *chosen].pinned()) refuse_choice(kind_, name_, "a way that is pinned");
    policy_->inserted(request, ways_[set + *chosen] = {.valid = true});
    return set + *chosen;
  }

  std::unique_ptr<ReplacementPolicy> policy_;
  std::vector<CacheWay> ways_;
  std::string_view kind_;
  std::string_view name_;
};

}  // namespace warpline::models
