#pragma once

#include <array>
#include <optional>
#include <vector>

#include "models/numa/page_table.hpp"
#include "models/packets/packet.hpp"

namespace warpline::models {

/// Sends a request on once its page has a home.
class RequestRouter {
 public:
  virtual void route(LineNumber physical, Packet request) = 0;

 protected:
  ~RequestRouter() = default;
};

/// Finds the home of each line for the SMs of one GPC, and gathers what the page table must hear after the window. Its
/// cache only saves the host's time; what a translation costs is the TLB's business.
class Mmu {
 public:
  /// A request whose page has no home yet, is moving, or has copies that its write must first remove.
  struct Held {
    RequestRouter* port;
    LineNumber line;
    Packet request;
  };

  Mmu(const PageTable& table, ModuleId module) : table_(table), module_(module) {}

  /// Delays the request until its page is ready. Empty when it must be held.
  std::optional<Home> translate(LineNumber line, Packet& request) {
    const PageNumber page = table_.page_of(line);
    const bool writes = request.operation != Operation::kRead;
    Entry& entry = entries_[(page * 0x9e3779b97f4a7c15) >> (64 - kEntryBits)];
    if (entry.page != page || entry.version != table_.version()) {
      const std::optional<Mapping> found = table_.look_up(line, module_);
      if (!found || !found->placed) note(line, request, writes, 0);
      if (!found) return std::nullopt;
      entry = {page, table_.version(), *found};
    }
    if (request.time >= entry.mapping.leaves) return std::nullopt;
    if (table_.watches_use() && (writes || entry.mapping.module != module_)) {
      const bool must_wait = writes && entry.mapping.replicated;
      note(line, request, writes, must_wait ? 0 : 1);
      if (must_wait) return std::nullopt;
    }
    delay(request, entry.mapping.ready);
    return table_.home_of(line, entry.mapping);
  }

  /// Makes a request wait for its page until `ready`.
  void delay(Packet& request, Time ready) {
    if (ready <= request.time) return;
    counters[request.launch][Counter::kPageWaitTime] += (ready - request.time).count();
    request.time = ready;
  }

  LaunchCounters counters;
  std::vector<PageTouch> touches;
  std::vector<Held> held;

 private:
  static constexpr unsigned kEntryBits = 8;

  struct Entry {
    PageNumber page = 0;
    std::uint32_t version = 0;
    Mapping mapping;
  };

  void note(LineNumber line, const Packet& request, bool writes, std::uint32_t accesses) {
    if (touches.empty() || table_.page_of(touches.back().line) != table_.page_of(line))
      touches.push_back({request.time, line, module_});
    PageTouch& touch = touches.back();
    touch.time = std::min(touch.time, request.time);
    touch.launch = request.launch;
    touch.accesses += accesses;
    touch.writes = touch.writes || writes;
  }

  const PageTable& table_;
  ModuleId module_;
  std::array<Entry, 1U << kEntryBits> entries_;
};

}  // namespace warpline::models
