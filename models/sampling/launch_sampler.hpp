#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "models/results/results.hpp"
#include "models/sampling/cache_warming.hpp"

namespace warpline::models {

/// Decides which launches of a sampled run are simulated, and what the others take. Each L2 has one.
///
/// Launches are of one kind when they have the same body, follow the same body, and find each of their buffers about as
/// long unused. The first of a kind are simulated, and once those agree the rest take their mean.
class LaunchSampler {
 public:
  using KindId = std::size_t;
  using Body = std::pair<std::uint32_t, traces::KernelId>;  ///< A tenant, and a kernel of its trace.

  struct Timing {
    Time own;    ///< To its end, from its start or from the end of the launch that it overlaps.
    Time ahead;  ///< How long before its end it lets a programmatic successor start.
  };
  /// A launch that has ended.
  struct Outcome {
    KindId kind = 0;
    Timing timing;
    bool had_company = false;  ///< An unrelated launch of its tenant ran beside it, as one always may.
    bool disturbed = false;    ///< It met another tenant, so it is no sample.
  };

  explicit LaunchSampler(Bytes l2_size) : l2_size_(l2_size) {}

  /// Call once for each launch, in the order in which they start.
  KindId classify(Body body, const LaunchContext& launch);
  /// Empty when the launch has to be simulated.
  std::optional<Timing> estimate(KindId id) const;

  /// The launch is not simulated, so its data has yet to pass through the caches.
  void leave_out(KindId id, UnsimulatedLaunch launch);
  /// Those left out since the last call whose data may still be in L2, oldest first.
  std::vector<UnsimulatedLaunch> take_left_out();

  void note_copy(PhysicalAddress begin, Bytes size);
  /// Learns from a simulated launch, or gives an extrapolated one its counters.
  void finish(const Outcome& outcome, KernelResult& result);

  /// Two standard errors of the sum of all extrapolated times.
  Time uncertainty() const;

 private:
  struct Key {
    Body body;
    std::optional<Body> before;
    bool started_early;
    bool has_dependent;
    std::vector<std::uint8_t> ages;

    auto operator<=>(const Key&) const = default;
  };
  struct Kind {
    std::uint64_t launches = 0;
    std::uint64_t left_out = 0;
    std::uint64_t samples = 0;
    Timing sum;
    double squared_deviations = 0;  // Of `own`, in ns².
    bool had_company = false;
    Counters counters;  // Of the latest sample.

    Timing mean() const;
    double variance() const { return squared_deviations / static_cast<double>(samples - 1); }
  };
  struct LeftOut {
    UnsimulatedLaunch launch;
    Bytes filled;
  };

  std::uint8_t age_of(PhysicalAddress buffer) const;

  Bytes l2_size_;
  Bytes filled_;  // What has entered L2 so far, which is the clock by which buffers age.
  std::map<PhysicalAddress, Bytes> last_use_;
  std::optional<Body> latest_;
  std::map<Key, KindId> ids_;
  std::deque<Kind> kinds_;
  std::deque<LeftOut> left_out_;
  Bytes left_out_filled_;
};

}  // namespace warpline::models
