#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/units.hpp"

namespace warpline {

class ThreadProjection;
class WindowRunner;

/// A part of the machine that touches only its own state, and reaches the others through a Network.
class Partition {
 public:
  Partition() = default;
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;
  virtual ~Partition() = default;

  /// Does all work before `end`, and returns when its next work is due: never, if it has none or waits for a message.
  virtual Time advance(Time end) = 0;

  /// Adds a line for everything in it that is unfinished. A run may end only when no partition has one.
  virtual void describe_waits(std::vector<std::string>& lines) const = 0;

  /// Asks to be advanced at `time`. For use between windows, such as when a message arrives.
  void wake_at(Time time) { next_ = std::min(next_, time); }

 private:
  friend class Engine;
  Time next_ = Time::never();
};

/// Holds what partitions send during a window.
class MessageCarrier {
 public:
  virtual ~MessageCarrier() = default;
  /// Hands the messages over. None may be due before `window_end`.
  virtual void deliver(Time window_end) = 0;
};

/// Advances partitions window by window. No message takes less than the lookahead, so within a window of that length no
/// partition can affect another, and their order cannot matter. Idle time between windows is skipped.
class Engine {
 public:
  /// With a seed, each window runs its partitions in a shuffled order, to show that it makes no difference. Nor does
  /// the number of threads. A projection hears how long each partition takes, and keeps the run on one thread.
  explicit Engine(Time lookahead, std::optional<std::uint64_t> shuffle_seed = {}, unsigned threads = 1,
                  ThreadProjection* projection = nullptr);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// All partitions must be added before the first window.
  void add(Partition& partition) { partitions_.push_back(&partition); }
  void add(MessageCarrier& carrier) { carriers_.push_back(&carrier); }

  /// Runs the next window that has work, or returns false when nothing can move.
  bool run_window();

  /// The end of the last window.
  Time now() const { return now_; }

  std::vector<std::string> describe_waits() const;

 private:
  Time lookahead_;
  Time now_;
  std::vector<Partition*> partitions_;
  std::vector<std::size_t> due_;
  std::vector<MessageCarrier*> carriers_;
  std::optional<std::uint64_t> shuffle_seed_;
  unsigned threads_;
  ThreadProjection* projection_;
  std::unique_ptr<WindowRunner> runner_;
};

}  // namespace warpline
