#include "sim/engine/engine.hpp"

#include <random>

#include "sim/engine/window_runner.hpp"

namespace warpline {

Engine::Engine(Time lookahead, std::optional<std::uint64_t> shuffle_seed, unsigned threads,
               ThreadProjection* projection)
    : lookahead_(lookahead), shuffle_seed_(shuffle_seed), threads_(threads), projection_(projection) {}

Engine::~Engine() = default;

bool Engine::run_window() {
  Time start = Time::never();
  for (const Partition* partition : partitions_) start = std::min(start, partition->next_);
  if (start >= Time::never()) return false;
  now_ = std::max(start, now_) + lookahead_;

  due_.clear();
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    if (partitions_[i]->next_ < now_) due_.push_back(i);
  }
  if (shuffle_seed_) std::ranges::shuffle(due_, std::minstd_rand(++*shuffle_seed_));
  if (!runner_) {
    const auto advance = [this](std::size_t id) { partitions_[id]->next_ = partitions_[id]->advance(now_); };
    runner_ = std::make_unique<WindowRunner>(threads_, partitions_.size(), advance, projection_);
  }
  runner_->run(due_);
  for (MessageCarrier* carrier : carriers_) carrier->deliver(now_);
  return true;
}

std::vector<std::string> Engine::describe_waits() const {
  std::vector<std::string> lines;
  for (const Partition* partition : partitions_) partition->describe_waits(lines);
  return lines;
}

}  // namespace warpline
