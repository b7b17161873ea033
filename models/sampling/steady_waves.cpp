#include "models/sampling/steady_waves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace warpline::models {
namespace {

// Looks come ever more seldom, and each learns from about the second half of the time so far.
constexpr Time kFirstLook = microseconds(6);
constexpr std::size_t kLooksPerWindow = 4;
constexpr std::size_t kAgreeingForecasts = 3;
constexpr double kLargestSpread = 0.01;
// What a forecast may owe to instructions that have yet to run, and to not knowing how the last wave speeds up.
constexpr double kLargestGuess = 0.03;
// By how much it may change when what has run is priced at what it did cost.
constexpr double kLargestRepricing = 0.04;
// What it may owe to instructions whose cost was learnt from their first run, which found cold caches.
constexpr double kLargestFirstRun = 0.15;
// By how much later blocks may load DRAM or L2 more or less than those seen, as a share of its peak.
constexpr double kLargestChangeOfLoad = 0.12;
constexpr std::size_t kPartsCompared = 8;
// Beside a block of this length, what it costs to start and end one is too little to wait two waves for.
constexpr Time kLongBlock = microseconds(50);

double picoseconds_in(Time time) { return static_cast<double>(time.count()); }

double cycles_spent(const InstructionProfile& profile) {
  return static_cast<double>(std::accumulate(profile.stalls.begin(), profile.stalls.end(), profile.issues));
}

double dram_traffic(const Counters& counters) {
  return static_cast<double>(counters[Counter::kDramReadBytes] + counters[Counter::kDramWriteBytes]);
}

}  // namespace

SteadyWaves::SteadyWaves(const Survey& survey, const MachineSpec& spec, const Allotment& allotment,
                         const traces::KernelTotals& totals)
    : survey_(survey),
      spec_(spec),
      totals_(totals),
      sms_(allotment.usable_sms()),
      l2_size_(l2_size_of(allotment, spec)),
      dram_bytes_per_picosecond_(static_cast<double>(spec.dram.bandwidth.count()) * spec.span * allotment.slices /
                                 spec.l2.slices * 1e-12),
      next_look_(kFirstLook) {}

void SteadyWaves::placed(SmId sm, Time now) {
  resident_[sm].push_back(stays_.size());
  stays_.push_back({stays_.size(), now, Time::never()});
  most_running_ = std::max(most_running_, ++running_);
}

// An SM does not say which of its blocks has left, and sums of times are the same whichever it was.
void SteadyWaves::exited(SmId sm, Time now) {
  std::deque<std::uint64_t>& blocks = resident_[sm];
  stays_[blocks.front()].end = now;
  blocks.pop_front();
  --running_;
}

bool SteadyWaves::look(Look now, Outcome& outcome) {
  next_look_ = now.time + now.time / 5;
  looks_.push_back(std::move(now));
  if (looks_.size() <= kLooksPerWindow) return false;
  const Look before = std::move(looks_.front());
  looks_.pop_front();
  const std::optional<Forecast> latest = forecast(before, looks_.back());
  if (!latest) {
    ends_.clear();
    return false;
  }
  ends_.push_back(latest->end);
  if (ends_.size() > kAgreeingForecasts) ends_.pop_front();
  const auto [soonest, last] = std::ranges::minmax(ends_, {}, &Time::count);
  if (ends_.size() < kAgreeingForecasts || picoseconds_in(last - soonest) > kLargestSpread * picoseconds_in(last) ||
      latest->end * 3 < looks_.back().time * 4)
    return false;
  complete(before, looks_.back(), *latest, outcome);
  outcome.timing.spread = last - soonest;
  return true;
}

std::optional<SteadyWaves::Forecast> SteadyWaves::forecast(const Look& before, const Look& now) const {
  const double window = picoseconds_in(now.time - before.time);
  // Until L2 has turned over, it absorbs writes and holds what others left.
  const Bytes entered =
      Bytes(before.counters[Counter::kDramReadBytes]) + kSectorSize * before.counters[Counter::kL2WriteSectors];
  const double flow = static_cast<double>(entered.count()) / picoseconds_in(before.time);
  if (entered * 3 < l2_size_ * 2 && flow > dram_bytes_per_picosecond_ / 3) return std::nullopt;

  const std::size_t count = survey_.issues.size();
  std::vector<double> costs(count);
  double spent = 0;
  double issued = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const InstructionProfile& all = now.instructions[i];
    const InstructionProfile& early = before.instructions[i];
    const auto issues = static_cast<double>(all.issues - early.issues);
    const double cycles = cycles_spent(all) - cycles_spent(early);
    if (all.issues > 0) costs[i] = issues > 0 ? cycles / issues : cycles_spent(all) / static_cast<double>(all.issues);
    spent += cycles;
    issued += issues;
  }
  if (issued == 0) return std::nullopt;
  double whole = 0;
  double guessed = 0;
  double first_run = 0;
  double left = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto issues = static_cast<double>(survey_.issues[i]);
    if (now.instructions[i].issues == 0) {
      // The mean holds the main loop's waits, so it is too high for code that stays within the SM.
      guessed += issues * (costs[i] = spent / issued / (survey_.reached[i] > Bytes() ? 1 : 2));
      // A few stores at the end of a long loop can still keep DRAM busy for a while.
      guessed += static_cast<double>(survey_.reached[i].count()) / dram_bytes_per_picosecond_ * spent / window;
    }
    whole += issues * costs[i];
    const double to_come = (issues - static_cast<double>(now.instructions[i].issues)) * costs[i];
    left += to_come;
    if (before.instructions[i].issues == 0) first_run += to_come;
  }
  if (guessed > kLargestGuess * whole || first_run > kLargestFirstRun * whole) return std::nullopt;

  const double picoseconds_per_cycle = window / static_cast<double>((now.cycle - before.cycle).count());
  const std::vector<double> times = block_times(costs, picoseconds_per_cycle);
  const bool is_one_wave = most_running_ == totals_.blocks;
  if (is_one_wave && !explains_the_past(costs, times, now, picoseconds_per_cycle)) return std::nullopt;
  // What a block costs beyond its slowest warp shows in those that have come and gone.
  double overhead = picoseconds_in(spec_.launch.block_latency);
  if (stays_.size() < totals_.blocks) {
    double excess = 0;
    std::size_t ended = 0;
    for (const Stay& stay : stays_) {
      // The first wave has cold caches.
      if (stay.end == Time::never() || stay.end <= before.time || stay.block < most_running_) continue;
      excess += picoseconds_in(stay.end - stay.start) - times[survey_.blocks[stay.block].shape];
      ++ended;
    }
    const bool is_known = ended * 2 >= most_running_;
    const auto are_blocks_long = [&] {
      const double waves = static_cast<double>(totals_.blocks) / static_cast<double>(most_running_);
      return picoseconds_in(play(times, 0, now.time).end) / waves >= picoseconds_in(kLongBlock);
    };
    if (!(is_known || are_blocks_long()) || !are_blocks_alike(times, before.time)) return std::nullopt;
    if (is_known) overhead = excess / static_cast<double>(ended);
  }
  Forecast result = play(times, overhead, now.time);
  result.rest = left / spent;
  result.warp_cycles = whole;

  // Warps that still wait for their first turn have shown no cost yet, but the work that is left does.
  const Time soonest = now.time + Time(std::llround(window * result.rest));
  if (is_one_wave && soonest * 10 > result.end * 11) return std::nullopt;

  // The last blocks run faster than the others if they have an SM or DRAM to themselves, at most so that no unit rests.
  const double load =
      (dram_traffic(now.counters) - dram_traffic(before.counters)) / window / dram_bytes_per_picosecond_;
  if (most_running_ <= sms_ && load < 0.6) return result;
  if (std::abs(picoseconds_in(result.end - soonest)) > 2 * kLargestGuess * picoseconds_in(result.end))
    return std::nullopt;
  result.end = (result.end + soonest) / 2;
  result.last_placement = std::min(result.last_placement, result.end);
  return result;
}

// For each shape. Warps that wait for each other all take about as long, and the one that executes most tells it best.
std::vector<double> SteadyWaves::block_times(const std::vector<double>& costs, double picoseconds_per_cycle) const {
  std::vector<double> before(costs.size() + 1);
  std::partial_sum(costs.begin(), costs.end(), before.begin() + 1);
  std::vector<double> of_path;
  for (const Survey::Path& path : survey_.paths) {
    double& cycles = of_path.emplace_back();
    for (const auto& [first, count, times] : path.runs)
      cycles += static_cast<double>(times) * (before[first + count] - before[first]);
  }
  std::vector<double> times;
  for (const std::vector<std::uint32_t>& shape : survey_.shapes) {
    const auto length_of = [&](std::uint32_t path) { return survey_.paths[path].instructions; };
    const std::uint32_t busiest = std::ranges::max(shape, {}, length_of);
    double longest = 0;
    for (const std::uint32_t path : shape) {
      // One that only deals out tiles runs ahead of the others, so its last waits are much shorter than those seen.
      if (length_of(path) * 10 >= length_of(busiest)) longest = std::max(longest, of_path[path]);
    }
    times.push_back((longest > 1.1 * of_path[busiest] ? longest : of_path[busiest]) * picoseconds_per_cycle);
  }
  return times;
}

// In a lone wave, a wait that has come only once or twice can cost far more in the window than it did before. So it is
// where two warpgroups take turns at a few tiles.
bool SteadyWaves::explains_the_past(std::vector<double> costs, const std::vector<double>& times, const Look& now,
                                    double picoseconds_per_cycle) const {
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const InstructionProfile& past = now.instructions[i];
    if (past.issues == 0) continue;
    costs[i] +=
        (cycles_spent(past) - costs[i] * static_cast<double>(past.issues)) / static_cast<double>(survey_.issues[i]);
  }
  const double longest = std::ranges::max(times);
  return std::abs(std::ranges::max(block_times(costs, picoseconds_per_cycle)) - longest) <= kLargestRepricing * longest;
}

// The same instructions cost more where later blocks scatter their accesses or find less in L2.
bool SteadyWaves::are_blocks_alike(const std::vector<double>& times, Time since) const {
  const auto loads = [&](std::size_t first, std::size_t end) {
    double time = 0;
    std::array<double, 2> lines{};
    for (const Survey::Block& block : std::span(survey_.blocks).subspan(first, end - first)) {
      time += times[block.shape] / static_cast<double>(most_running_);
      lines = {lines[0] + block.new_lines, lines[1] + block.lines};
    }
    // An SM can ask for about a line in each cycle, and L2 answers about one in four of those.
    const double cycles = time * 1e-12 * static_cast<double>(spec_.sm.clock.count());
    return std::array{lines[0] * static_cast<double>(kLineSize.count()) / time / dram_bytes_per_picosecond_,
                      lines[1] * 4 / cycles / sms_};
  };
  const auto in_window = std::ranges::find_if(stays_, [&](const Stay& stay) { return stay.end > since; });
  const auto seen = loads(static_cast<std::size_t>(in_window - stays_.begin()), stays_.size());
  const std::size_t left = totals_.blocks - stays_.size();
  const std::size_t parts = std::clamp<std::size_t>(left / most_running_, 1, kPartsCompared);
  for (std::size_t part = 0; part < parts; ++part) {
    const auto later = loads(stays_.size() + left * part / parts, stays_.size() + left * (part + 1) / parts);
    for (std::size_t unit = 0; unit < seen.size(); ++unit) {
      const double most = std::max(seen[unit], later[unit]);
      // A unit that is less than half busy holds up nobody.
      if (most > 0.5 && std::abs(later[unit] - seen[unit]) > kLargestChangeOfLoad * std::max(1.0, most)) return false;
    }
  }
  return true;
}

SteadyWaves::Forecast SteadyWaves::play(const std::vector<double>& times, double overhead, Time now) const {
  const auto length_of = [&](std::uint64_t block) { return times[survey_.blocks[block].shape] + overhead; };
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at;
  double end = picoseconds_in(now);
  const auto occupy_until = [&](double time) {
    free_at.push(time);
    end = std::max(end, time);
  };
  for (const Stay& stay : stays_) {
    if (stay.end == Time::never()) occupy_until(picoseconds_in(stay.start) + length_of(stay.block));
  }
  while (free_at.size() < most_running_) free_at.push(picoseconds_in(now));
  double placed = picoseconds_in(stays_.back().start);
  for (std::uint64_t block = stays_.size(); block < totals_.blocks; ++block) {
    const double start = std::max(free_at.top(), placed + picoseconds_in(spec_.launch.block_interval) / spec_.span);
    free_at.pop();
    occupy_until((placed = start) + length_of(block));
  }
  return {Time(std::llround(end)), Time(std::llround(placed))};
}

void SteadyWaves::complete(const Look& before, const Look& now, const Forecast& last, Outcome& outcome) const {
  outcome.timing.length = last.end;
  outcome.timing.last_placement = last.last_placement;
  outcome.timing.skipped = last.end - now.time;
  Counters& counters = outcome.counters;
  for (std::size_t i = 0; i < kCounterDefinitions.size() + PolicyCounter::kMost; ++i) {
    const auto counter = static_cast<Counter>(i);
    const std::int64_t step = now.counters[counter] - before.counters[counter];
    counters[counter] = now.counters[counter] + std::llround(static_cast<double>(step) * last.rest);
  }
  counters[Counter::kBlocks] = static_cast<std::int64_t>(totals_.blocks);
  counters[Counter::kWarpInstructions] = static_cast<std::int64_t>(totals_.warp_instructions);
  counters[Counter::kThreadInstructions] = static_cast<std::int64_t>(totals_.thread_instructions);
  counters[Counter::kCrossbarResponses] = counters[Counter::kCrossbarRequests];
  counters[Counter::kWarpCycles] = std::llround(last.warp_cycles);
  const double cycles_per_picosecond =
      static_cast<double>((now.cycle - before.cycle).count()) / picoseconds_in(now.time - before.time);
  counters[Counter::kActiveCycles] = std::llround(picoseconds_in(last.end) * cycles_per_picosecond *
                                                  static_cast<double>(std::min<std::size_t>(most_running_, sms_)));
}

}  // namespace warpline::models
