#include "traces/capture/assembly/times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "traces/model/timing_notes.hpp"

namespace warpline::capture {
namespace {

/// The stalls of a run, which answer how much of it the host spent stalled up to any time.
class StallClock {
 public:
  explicit StallClock(std::vector<Stall> stalls) : stalls_(std::move(stalls)) {
    std::ranges::sort(stalls_, std::less<>(), &Stall::begin);
  }

  /// The time outside any stall from `from` to `to`. Calls must come in order of time.
  Timestamp busy_time(Timestamp from, Timestamp to) {
    Timestamp busy;
    while (from < to) {
      while (next_ < stalls_.size() && stalls_[next_].end <= from) ++next_;
      if (next_ == stalls_.size() || stalls_[next_].begin >= to) return busy + (to - from);
      busy += std::max(stalls_[next_].begin, from) - from;
      from = stalls_[next_].end;
    }
    return busy;
  }

 private:
  std::vector<Stall> stalls_;
  std::size_t next_ = 0;
};

auto in_order_of_issue(auto& recording) {
  std::vector<std::pair<Timestamp, decltype(recording.entries.data())>> order;
  for (auto& entry : recording.entries) {
    if (entry.issued) order.emplace_back(*entry.issued, &entry);
  }
  std::ranges::stable_sort(order, [](const auto& a, const auto& b) { return a.first < b.first; });
  return order;
}

/// For each entry, the one that was issued just before it, by any thread.
std::map<const Entry*, const Entry*> predecessors_in(const Recording& recording) {
  std::map<const Entry*, const Entry*> predecessors;
  const Entry* before = nullptr;
  for (const auto& [issued, entry] : in_order_of_issue(recording)) predecessors[entry] = std::exchange(before, entry);
  return predecessors;
}

/// Returns when the first command was issued.
Timestamp resolve_host_gaps(Recording& timed, std::vector<Stall> stalls) {
  const auto order = in_order_of_issue(timed);
  StallClock clock(std::move(stalls));
  for (std::size_t index = 1; index < order.size(); ++index) {
    const auto& [issued, entry] = order[index];
    if (!entry->follows_omission) entry->command.host_gap = to_time(clock.busy_time(order[index - 1].first, issued));
  }
  return order.empty() ? Timestamp() : order.front().first;
}

void resolve_gaps_by_thread(Recording& timed, const std::vector<ProcessTimes>& processes) {
  using Thread = std::pair<std::uint32_t, std::uint32_t>;
  std::map<Thread, std::vector<Stall>> stalls;
  for (const ProcessTimes& times : processes) {
    for (const Stall& stall : times.stalls) stalls[{times.process, stall.thread}].push_back(stall);
  }
  std::map<Thread, std::pair<StallClock, Timestamp>> clocks;
  // What a thread did outside the range is marked at the next command of its process, whichever thread issues that.
  std::map<Thread, bool> has_omission;
  for (Entry& entry : timed.entries) {
    if (!entry.issued) continue;
    const Thread thread{entry.command.process, entry.command.thread};
    for (auto& [other, omitted] : has_omission)
      omitted = omitted || (entry.follows_omission && other.first == thread.first);
    if (!clocks.contains(thread)) clocks.try_emplace(thread, StallClock(std::move(stalls[thread])), *entry.issued);
    auto& [clock, last] = clocks.at(thread);
    const Timestamp gap = clock.busy_time(std::exchange(last, *entry.issued), *entry.issued);
    if (!std::exchange(has_omission[thread], false)) entry.command.host_gap = to_time(gap);
  }
}

void resolve_intervals(Recording& timed, ProcessTimes& times, Timestamp origin) {
  std::ranges::stable_sort(times.kernels, std::less<>(), &KernelRun::start);
  std::multimap<std::uint32_t, const KernelRun*> unclaimed;
  for (const KernelRun& run : times.kernels) unclaimed.emplace(run.correlation, &run);
  for (Entry& entry : timed.entries) {
    if (entry.launch() == nullptr || entry.command.process != times.process) continue;
    const auto [first, last] = unclaimed.equal_range(entry.correlation);
    const auto found = std::find_if(first, last, [&](const auto& run) { return run.second->shape == entry.shape; });
    if (found == last) continue;
    entry.measured = {to_time(found->second->start - origin), to_time(found->second->end - found->second->start)};
    unclaimed.erase(found);
  }
}

/// What stays the same about a command from run to run, which its addresses and handles do not.
std::string pairing_key(const Entry& entry, const Recording& run) {
  const auto& [name, grid, block] = entry.shape;
  const std::string detail = std::visit(
      [](const auto& what) -> std::string {
        if constexpr (requires { what.size; }) return std::to_string(what.size.count());
        if constexpr (requires { what.text; }) return what.text;
        return "";
      },
      entry.command.what);
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", run.stand_ins.gpus != 0 ? entry.command.device : 0,
                     entry.command.what.index(), grid.x, grid.y, grid.z, block.x, block.y, block.z, name, detail);
}

/// For each entry of `recording` that `selected` accepts, its counterpart in `timed`, or null.
std::vector<std::pair<Entry*, const Entry*>> counterparts(Recording& recording, const Recording& timed, auto selected) {
  std::vector<std::pair<Entry*, const Entry*>> pairs;
  std::vector<const Entry*> theirs;
  std::vector<std::string> our_keys;
  std::vector<std::string> their_keys;
  for (Entry& entry : recording.entries) {
    if (!selected(entry)) continue;
    pairs.emplace_back(&entry, nullptr);
    our_keys.push_back(pairing_key(entry, recording));
  }
  for (const Entry& entry : timed.entries) {
    if (!selected(entry)) continue;
    theirs.push_back(&entry);
    their_keys.push_back(pairing_key(entry, timed));
  }
  const auto places = pair_by_key(our_keys, their_keys);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (const auto place = places[index]) pairs[index].second = theirs[*place];
  }
  return pairs;
}

}  // namespace

void resolve_times(Recording& timed, std::vector<ProcessTimes> processes) {
  if (timed.stand_ins.gpus != 0) return resolve_gaps_by_thread(timed, processes);
  std::vector<Stall> stalls;
  for (const ProcessTimes& times : processes) stalls.insert(stalls.end(), times.stalls.begin(), times.stalls.end());
  const Timestamp origin = resolve_host_gaps(timed, std::move(stalls));
  for (ProcessTimes& times : processes) resolve_intervals(timed, times, origin);
}

void take_shorter_gaps(Recording& timed, const Recording& paced) {
  const auto pairs = counterparts(timed, paced, [](const Entry&) { return true; });
  std::map<const Entry*, const Entry*> counterpart(pairs.begin(), pairs.end());
  auto before_ours = predecessors_in(timed);
  auto before_theirs = predecessors_in(paced);
  for (const auto& [ours, theirs] : pairs) {
    // Where threads took their turns in another order, a pause stands before another command.
    if (theirs != nullptr && counterpart[before_ours[ours]] == before_theirs[theirs])
      ours->command.host_gap = std::min(ours->command.host_gap, theirs->command.host_gap);
  }
}

void shorten_gaps_to(Recording& timed, const Recording& bare) {
  const auto is_mark = [](const auto& entry) {
    return std::holds_alternative<traces::Annotation>(entry.second->command.what);
  };
  // The entries after the first mark up to the last, the number of marks, and the host's time between them.
  const auto between_marks = [&](auto& recording) {
    auto order = in_order_of_issue(recording);
    const auto marks = std::ranges::count_if(order, is_mark);
    order.erase(std::find_if(order.rbegin(), order.rend(), is_mark).base(), order.end());
    if (marks > 0) order.erase(order.begin(), std::next(std::ranges::find_if(order, is_mark)));
    Time total;
    for (const auto& [issued, entry] : order) total += entry->command.host_gap;
    return std::tuple(order, marks, static_cast<double>(total.count()));
  };
  const auto [entries, marks, ours] = between_marks(timed);
  const auto [bare_entries, bare_marks, theirs] = between_marks(bare);
  if (marks != bare_marks || theirs >= ours) return;
  for (const auto& [issued, entry] : entries) {
    Time& gap = entry->command.host_gap;
    gap = Time(std::llround(static_cast<double>(gap.count()) * theirs / ours));
  }
}

std::vector<const Entry*> take_gaps(Recording& recording, const Recording& timed) {
  std::vector<const Entry*> unpaired;
  for (const auto& [ours, theirs] : counterparts(recording, timed, [](const Entry&) { return true; })) {
    if (theirs == nullptr) unpaired.push_back(ours);
    if (theirs != nullptr) ours->command.host_gap = theirs->command.host_gap;
  }
  return unpaired;
}

traces::MeasuredRun pair_times(Recording& recording, const Recording& timed, bool take_host_gaps) {
  if (take_host_gaps) take_gaps(recording, timed);

  traces::MeasuredRun run{timed.gpu.name, timed.gpu.driver, timed.gpu.sm_clock, timed.gpu.memory_clock};
  std::vector<std::string> untimed;
  std::vector<bool> paired(timed.entries.size());
  const auto is_launch = [](const Entry& entry) { return entry.launch() != nullptr; };
  for (const auto& [ours, theirs] : counterparts(recording, timed, is_launch)) {
    if (theirs != nullptr) paired[static_cast<std::size_t>(theirs - timed.entries.data())] = true;
    if (!ours->failure.empty()) continue;
    run.launches.push_back(theirs != nullptr ? theirs->measured : std::nullopt);
    if (!run.launches.back()) untimed.push_back(ours->shape.name);
  }
  std::vector<std::string> untraced;
  for (std::size_t index = 0; index < paired.size(); ++index) {
    if (is_launch(timed.entries[index]) && !paired[index]) untraced.push_back(timed.entries[index].shape.name);
  }

  if (!untimed.empty()) {
    recording.note(fmt::format("{} {} for {}: the timed run differed, as it does when a program autotunes",
                               traces::kUntimedLaunchesNote, run.gpu, describe_launches(untimed)));
  }
  if (!untraced.empty()) {
    recording.note(fmt::format("{} {} had {} that the trace lacks", traces::kUntracedLaunchesNote, run.gpu,
                               describe_launches(untraced)));
  }
  for (const std::string& note : timed.notes) recording.note(note);
  return run;
}

}  // namespace warpline::capture
