#include <array>
#include <functional>
#include <utility>
#include <warpline/plugin.hpp>

using namespace warpline::models;

namespace {

/// Stays with one warp until it stalls, then turns to the oldest block, whose warps take turns. So on Hopper an SM's
/// blocks end one after another, but the warps of a block together.
class GreedyThenOldestBlock final : public WarpPolicy {
 public:
  unsigned pick(const IssueChoice& choice) override {
    const auto rank = [&](unsigned slot) { return std::pair(choice.block_arrival[slot], last_turn_[slot]); };
    const unsigned best = greedy_then(choice, std::less<>(), rank);
    if ((choice.eligible & choice.last) == 0) last_turn_[best] = ++turns_;
    return best;
  }

 private:
  std::array<std::uint64_t, kMaxWarpsPerSubCore> last_turn_{};
  std::uint64_t turns_ = 0;
};

}  // namespace

void warpline_add_policies(PluginPolicies& policies) {
  policies.add<GreedyThenOldestBlock>("greedy-then-oldest-block");
}
