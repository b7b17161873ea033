#include "models/sm/sm.hpp"

#include <fmt/core.h>

#include "models/results/launch_profile.hpp"
#include "sim/extremes.hpp"
#include "sim/overloaded.hpp"

namespace warpline::models {

Sm::Sm(GpcShared& gpc, SmId id, const Policies& policies)
    : gpc_(gpc),
      spec_(gpc.spec),
      id_(id),
      events_(gpc.inputs[id - gpc.first_sm].events),
      answers_(gpc.inputs[id - gpc.first_sm].answers),
      port_(spec_, gpc.topology, id, gpc.clock, gpc.tlb, gpc.mmu, gpc.uplink),
      load_store_(spec_, id, port_, *this),
      bulk_copies_(spec_, port_, *this),
      fetch_(gpc, id, port_) {
  for (unsigned i = 0; i < spec_.sm.sub_cores; ++i)
    cores_.emplace_back(policies.warps.make(spec_.policies.warps, spec_));
}

Cycles Sm::next_unit_cycle() const {
  return least(load_store_.next_cycle(), bulk_copies_.next_cycle(),
               answers_.empty() ? Cycles::never() : answers_.front().time,
               events_.empty() ? Cycles::never() : events_.front().time);
}

Cycles Sm::advance(Cycles end) {
  next_unit_ = next_unit_cycle();
  issue_until(end);
  if (std::exchange(has_finished_blocks_, false)) {
    std::erase_if(blocks_, [](const auto& block) { return block->live_warps == 0 && block->flights == 0; });
  }
  Cycles next = least(load_store_.next_cycle(), bulk_copies_.next_cycle());
  for (const SubCore& core : cores_) next = least(next, core.next_cycle());
  return next;
}

void Sm::run_units() {
  for (; !answers_.empty() && answers_.front().time <= now_; answers_.pop()) take(answers_.front().answer);
  while (!events_.empty() && events_.front().time <= now_) {
    const SmEvent event = std::move(events_.front());
    events_.pop();
    take(event);
  }
  if (load_store_.next_cycle() <= now_) load_store_.step(now_);
  if (bulk_copies_.next_cycle() <= now_) bulk_copies_.step(now_);
  next_unit_ = next_unit_cycle();
}

// Inlined, it draws false warnings from GCC about the variant.
[[gnu::noinline]] void Sm::take(const SmEvent& event) {
  std::visit(Overloaded{[&](const SmEvent::Start& start) { start_block(std::move(*start.block)); },
                        [&](const SmEvent::Fetched& fetched) { take_fetched(fetched.relay); },
                        [&](const SmEvent::Signal& signal) {
                          Block* block = find_block(signal.block);
                          if (block == nullptr) return;
                          ++block->signals_of(signal.mbarrier);
                          wake_all(*block);
                        },
                        [&](const SmEvent::ClusterArrival& arrival) {
                          Block* block = find_block(arrival.block);
                          if (block == nullptr) return;
                          std::uint32_t& phase = block->cluster_phases[arrival.rank];
                          phase = std::max(phase, arrival.phase);
                          wake_all(*block);
                        },
                        [&](const SwitchOut&) { switch_out(); }, [&](const SwitchIn& context) { switch_in(context); },
                        [&](const SmEvent::FlagChanged&) {
                          for (const auto& block : blocks_) wake_all(*block);
                        }},
             event.what);
}

void Sm::take(const Answer& answer) {
  if (answer.client == Client::kL1) {
    load_store_.answer(answer, now_);
  } else {
    bulk_copies_.answer(answer, now_);
  }
}

void Sm::take_fetched(const FetchRelay& relay) {
  fetch_.fill(relay, now_, fetched_);
  const Token done(now_, relay.constant ? Stall::kConstant : Stall::kFetch);
  for (const FetchUnit::Waiter& waiter : fetched_) {
    if (waiter.load != nullptr) {
      waiter.warp->for_results(*waiter.load, [&](Token& token) { token.release(done); });
    } else if (waiter.warp != nullptr) {
      waiter.warp->earliest.release(done);
    }
    if (waiter.warp != nullptr) wake(*waiter.warp);
    if (waiter.warp == nullptr || waiter.load != nullptr) end_flight(*waiter.block, now_);
  }
  fetched_.clear();
}

void Sm::start_block(StartBlock start) {
  Counters& counters = gpc_.counters[start.launch->slot];
  Block& block = *blocks_.emplace_back(std::make_unique<Block>(std::move(start), counters));
  const LaunchContext& launch = block.launch();
  ++counters[Counter::kBlocks];
  if (launch.profile != nullptr) {
    block.profile = launch.profile->table_of(gpc_.first_sm);
    profiles_ = true;
  }
  load_store_.l1().resize(block.start.shared_carveout);
  if (launch.sequence > latest_launch_) {
    latest_launch_ = launch.sequence;
    load_store_.l1().invalidate();
    port_.route_by(launch.memory);
  }
  const auto runs_this_launch = [&](const auto& other) { return other->live_warps > 0 && &other->launch() == &launch; };
  if (std::none_of(blocks_.begin(), blocks_.end() - 1, runs_this_launch))
    counters[Counter::kActiveCycles] -= now_.count();

  if (block.warps.empty()) exit_block(block);
  for (Warp& warp : block.warps) {
    // Warps go round the sub-cores, passing over any that already holds more than another.
    const unsigned fewest = std::ranges::min_element(cores_, {}, &SubCore::resident)->resident();
    while (cores_[next_core_ % cores_.size()].resident() > fewest) ++next_core_;
    warp.sub_core = static_cast<std::uint8_t>(next_core_++ % cores_.size());
    cores_[warp.sub_core].admit(warp);

    warp.started = warp.waiting_since = warp_launcher_.reserve(now_, spec_.launch.warp_interval) + Cycles(1);
    warp.earliest = Token(warp.started, Stall::kWait);
    enter_next_run(warp);
    fetch(warp, true);
    warp.blocked = true;
    wake(warp);
  }
}

void Sm::exit_warp(Warp& warp) {
  Block& block = *warp.block;
  cores_[warp.sub_core].remove(warp);
  warp.exited = true;
  if (block.launch().has_dependent) trigger_dependent(warp);
  block.counters[Counter::kWarpInstructions] += static_cast<std::int64_t>(warp.executed);
  block.counters[Counter::kWarpCycles] += (now_ + Cycles(1) - warp.started).count();
  if (--block.live_warps == 0) {
    exit_block(block);
    return;
  }
  // The others no longer wait for this warp.
  release_warpgroup_if_complete(warp);
  for (Block::Barrier& barrier : block.barriers) {
    if (barrier.arrived > 0) release_if_complete(block, barrier);
  }
  if (block.uses_cluster_barrier) signal_cluster_if_complete(block);
}

void Sm::exit_block(Block& block) {
  const auto runs_this_launch = [&](const auto& other) {
    return other->live_warps > 0 && &other->launch() == &block.launch();
  };
  if (std::ranges::none_of(blocks_, runs_this_launch)) block.counters[Counter::kActiveCycles] += now_.count() + 1;
  if (!block.start.cluster.empty()) signal_cluster_if_complete(block);
  report(block, true, now_);
}

void Sm::end_flight(Block& block, Cycles when) {
  if (--block.flights == 0 && block.live_warps == 0) report(block, false, greatest(when, now_));
}

void Sm::report(Block& block, bool exited, Cycles when) {
  BlockProgress progress{id_, block.launch().slot, exited, block.flights == 0};
  if (progress.finished) {
    has_finished_blocks_ = true;
    for (const Warp& warp : block.warps) progress.warp_instructions += warp.executed;
  }
  gpc_.dispatch.send(gpc_.topology.front_end(), {gpc_.clock.time_of(when) + gpc_.delays.dispatch_hop, progress});
}

Block* Sm::find_block(BlockId id) {
  const auto found = std::ranges::find(blocks_, id, [](const auto& block) { return block->start.id; });
  return found == blocks_.end() ? nullptr : found->get();
}

}  // namespace warpline::models
