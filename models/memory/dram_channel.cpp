#include "models/memory/dram_channel.hpp"

#include <algorithm>
#include <cmath>

#include "sim/extremes.hpp"

namespace warpline::models {

DramChannel::DramChannel(const MachineSpec& spec, const Policies& policies, LaunchCounters& launches, Time burst,
                         Time refresh_phase)
    : spec_(spec.dram),
      burst_(burst),
      banks_(std::size_t{spec_.bank_groups} * spec_.banks_per_group),
      group_free_(spec_.bank_groups),
      next_refresh_(refresh_phase) {
  recent_activates_.fill(Time() - spec_.timing.faw);
  for (std::size_t bank = 0; bank < banks_.size(); ++bank) banks_[bank].group = bank % spec_.bank_groups;
  const PolicySpec& names = spec.policies;
  Advisers advisers{policies.dram_schedulers.make(names.dram_scheduler, spec),
                    policies.rows.make(names.dram_rows, spec), policies.arbiters.make(names.dram_arbiter, spec), names,
                    launches};
  if (advisers.scheduler || advisers.rows || advisers.arbiter)
    advisers_ = std::make_unique<Advisers>(std::move(advisers));
}

std::optional<DramChannel::Served> DramChannel::step() {
  const Time now = next_decision_;
  if (const Time due = idle_writes_due(); due > now) {
    next_decision_ = due;
    return std::nullopt;
  }
  refresh_until(now);
  choose_direction();
  Fifo<DramRequest>& queue = writing_ ? writes_ : reads_;
  const Choice choice = advisers_ ? ask_policies(queue, now) : choose(queue, now);

  // A request that arrives meanwhile might still open its row sooner.
  if (choice.start - spec_.timing.rcd > now) {
    next_decision_ = choice.start - spec_.timing.rcd;
    return std::nullopt;
  }
  overtakes_ = choice.index == 0 ? 0 : overtakes_ + 1;
  const DramRequest request = queue[choice.index];
  queue.erase(choice.index);
  const bool opens_row = banks_[request.bank].row != request.row;
  const Time done = transfer(request, choice.start);
  if (advisers_) tell_policies(request);
  count_served();
  writing_ = writing_ && !writes_.empty();
  next_decision_ = queued() == 0 ? Time::never() : bus_free_;
  return Served{request, done, opens_row};
}

// The banks take turns, so the others keep the bus busy, but for a short pause in each turn.
void DramChannel::refresh_until(Time now) {
  if (now < next_refresh_) return;
  const DramTimings& timing = spec_.timing;
  const Time turn = timing.refi / static_cast<std::int64_t>(banks_.size());
  const Time round = turn * static_cast<std::int64_t>(banks_.size());
  const Time pause(std::llround(static_cast<double>(turn.count()) * spec_.refresh_share));
  // After a long idle time only the last round matters.
  next_refresh_ += round * std::max<std::int64_t>(0, (now - next_refresh_) / round - 1);
  for (; next_refresh_ <= now; next_refresh_ += turn) {
    Bank& bank = banks_[refreshes_++ % banks_.size()];
    const Time end = greatest(next_refresh_, bank.can_precharge) + timing.rfc;
    bank = {end, end, kClosed, bank.group};
    // On an idle bus a pause must not begin the turnaround anew, or frequent ones would hold a request for ever.
    if (bus_free_ >= next_refresh_) bus_free_ += pause;
    paused_until_ = next_refresh_ + pause;
  }
}

// Even on an idle bus, too few writes for a batch wait for more.
Time DramChannel::idle_writes_due() const {
  const bool waits =
      reads_.empty() && !writing_ && static_cast<double>(writes_.size()) <= spec_.write_queue * spec_.write_batch_start;
  return waits ? writes_.front().arrival + spec_.write_delay : Time();
}

void DramChannel::choose_direction() {
  if (reads_.empty() || writes_.empty()) {
    writing_ = reads_.empty();
  } else if (owed_reads_ > 0) {
    writing_ = false;
  } else {
    writing_ = static_cast<double>(writes_.size()) >
               spec_.write_queue * (writing_ ? spec_.write_batch_end : spec_.write_batch_start);
  }
}

// A flood of writes refills their queue as fast as it drains. So the waiting reads get a turn after each queue's worth.
void DramChannel::count_served() {
  if (!writing_ && owed_reads_ > 0) --owed_reads_;
  writes_before_reads_ = writing_ && !reads_.empty() ? writes_before_reads_ + 1 : 0;
  if (writes_before_reads_ >= spec_.write_queue) owed_reads_ = reads_.size();
}

[[gnu::always_inline]] inline Time DramChannel::activate_time(const DramRequest& request) const {
  const Bank& bank = banks_[request.bank];
  const Time precharge = bank.row == kClosed ? Time() : spec_.timing.rp;
  return greatest(greatest(request.arrival, bank.can_precharge) + precharge, can_activate_);
}

Time DramChannel::bus_ready(Time now) const {
  const Time turnaround = writing_ == bus_was_writing_ ? Time() : writing_ ? spec_.timing.rtw : spec_.timing.wtr;
  return greatest(bus_free_ + turnaround, now, paused_until_);
}

bool DramChannel::oldest_starves(const Fifo<DramRequest>& queue, Time earliest) const {
  return overtakes_ >= spec_.most_overtakes && banks_[queue.front().bank].can_access <= earliest;
}

// FR-FCFS, without looking at more requests than it must.
DramChannel::Choice DramChannel::choose(const Fifo<DramRequest>& queue, Time now) const {
  const Time earliest = bus_ready(now);
  const Time soonest_miss = greatest(earliest, can_activate_ + spec_.timing.rcd);
  const std::size_t candidates = oldest_starves(queue, earliest) ? 1 : queue.size();

  std::int64_t best_rank = rank_of(Time::never(), false);
  std::size_t best = 0;
  const auto consider = [&](std::size_t index, const Bank& bank, Time row_ready, bool hits) {
    const std::int64_t rank = rank_of(greatest(earliest, row_ready, group_free_[bank.group]), hits);
    best = rank < best_rank ? index : best;
    best_rank = std::min(rank, best_rank);
  };
  std::size_t index = 0;
  for (; index < candidates && best_rank > rank_of(soonest_miss, false); ++index) {
    const Bank& bank = banks_[queue[index].bank];
    const bool hits = bank.row == queue[index].row;
    const Time opened = activate_time(queue[index]) + spec_.timing.rcd;
    consider(index, bank, hits ? bank.can_access : opened, hits);
  }
  // Only a hit can do better now.
  for (; index < candidates && best_rank > rank_of(earliest, true); ++index) {
    const Bank& bank = banks_[queue[index].bank];
    if (bank.row == queue[index].row) consider(index, bank, bank.can_access, true);
  }
  return {best, Time(best_rank / 2)};
}

DramChannel::Choice DramChannel::ask_policies(const Fifo<DramRequest>& queue, Time now) {
  Advisers& advisers = *advisers_;
  std::vector<DramCandidate>& candidates = advisers.candidates;
  candidates.clear();
  advisers.places.clear();
  const Time earliest = bus_ready(now);
  for (std::size_t place = 0; place < queue.size(); ++place) {
    const DramRequest& request = queue[place];
    const Bank& bank = banks_[request.bank];
    const bool hits = bank.row == request.row;
    const Time row_ready = hits ? bank.can_access : activate_time(request) + spec_.timing.rcd;
    const Packet asked{.launch = request.launch,
                       .sectors = request.sectors,
                       .operation = request.write ? Operation::kWrite : Operation::kRead,
                       .origin = request.origin};
    candidates.push_back({request_for_policies(asked, advisers.launches), request.bank, request.row, hits,
                          request.arrival.count(), greatest(earliest, row_ready, group_free_[bank.group]).count()});
    advisers.places.push_back(place);
  }
  if (advisers.arbiter) keep_one_tenant();

  const auto rank = [](const DramCandidate& each) { return rank_of(Time(each.start), each.row_hit); };
  const bool starves = advisers.places.front() == 0 && oldest_starves(queue, earliest);
  advisers.chosen =
      starves ? 0 : static_cast<std::size_t>(std::ranges::min_element(candidates, {}, rank) - candidates.begin());
  if (advisers.scheduler) advisers.chosen = advisers.scheduler->pick({candidates, advisers.chosen});
  if (advisers.chosen >= candidates.size())
    refuse_choice("dram_scheduler", advisers.names.dram_scheduler, "a place beyond the end of its queue");
  return {advisers.places[advisers.chosen], Time(candidates[advisers.chosen].start)};
}

// Leaves only the candidates of the tenant whose turn it is.
void DramChannel::keep_one_tenant() {
  Advisers& advisers = *advisers_;
  std::vector<MemoryRequest> waiting;
  for (const DramCandidate& each : advisers.candidates) {
    if (std::ranges::count(waiting, each.request.tenant, &MemoryRequest::tenant) == 0) waiting.push_back(each.request);
  }
  const std::optional<std::size_t> turn = waiting.size() > 1 ? advisers.arbiter->pick(waiting) : std::nullopt;
  if (!turn) return;
  if (*turn >= waiting.size())
    refuse_choice("dram_arbiter", advisers.names.dram_arbiter, "a tenant that does not wait");
  const auto is_other = [&](const DramCandidate& each) { return each.request.tenant != waiting[*turn].tenant; };
  std::erase_if(advisers.places, [&](std::size_t place) { return is_other(advisers.candidates[place]); });
  std::erase_if(advisers.candidates, is_other);
}

void DramChannel::tell_policies(const DramRequest& served) {
  const Advisers& advisers = *advisers_;
  const DramCandidate& candidate = advisers.candidates[advisers.chosen];
  if (advisers.scheduler) advisers.scheduler->served(candidate);
  if (advisers.arbiter) advisers.arbiter->served(candidate.request);
  if (!advisers.rows) return;
  unsigned hits = 0;
  for (const Fifo<DramRequest>* queue : {&reads_, &writes_}) {
    for (std::size_t i = 0; i < queue->size(); ++i)
      hits += (*queue)[i].bank == served.bank && (*queue)[i].row == served.row ? 1 : 0;
  }
  if (advisers.rows->keeps_open(candidate, hits)) return;
  Bank& bank = banks_[served.bank];
  const Time closed = bank.can_precharge + spec_.timing.rp;
  bank = {closed, closed, kClosed, bank.group};
}

Time DramChannel::transfer(const DramRequest& request, Time start) {
  const DramTimings& timing = spec_.timing;
  Bank& bank = banks_[request.bank];
  if (bank.row != request.row) {
    const Time activate = activate_time(request);
    bank = {activate + timing.ras, activate + timing.rcd, request.row, bank.group};
    recent_activates_[activates_++ % 4] = activate;
    can_activate_ = greatest(activate + timing.rrd, recent_activates_[activates_ % 4] + timing.faw);
  }
  // A bank group delivers every other burst; the bus fills the gaps from another group.
  const std::int64_t count = std::int64_t{sector_count(request.sectors)} * request.lines;
  const Time bursts = burst_ * count;
  const Time group_time = spec_.bank_groups > 1 ? bursts * 2 : bursts;
  const Time last_burst_end = start + group_time - (spec_.bank_groups > 1 ? burst_ : Time());
  bus_free_ = start + bursts + lent_for_burst_ * count;
  bus_was_writing_ = request.write;
  group_free_[bank.group] = start + group_time;
  bank.can_precharge = greatest(bank.can_precharge, last_burst_end + (request.write ? timing.wr : Time()));
  return last_burst_end + timing.cl;
}

}  // namespace warpline::models
