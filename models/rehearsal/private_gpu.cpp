#include "models/rehearsal/private_gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "models/policies/slice_chooser.hpp"
#include "models/rehearsal/warming.hpp"
#include "models/results/energy.hpp"
#include "models/runtime/block_scheduler.hpp"
#include "models/runtime/kernel_log.hpp"
#include "models/sampling/steady_waves.hpp"
#include "sim/engine/inbox.hpp"

namespace warpline::models {
namespace {

// A launch that has not come to rest by then is doing more than a prologue.
constexpr Time kLongestPrologue = microseconds(5);

/// One GPU with a front end that does nothing but place the blocks of one launch or two.
class PrivateGpu final : public Partition, public Receiver<Dispatch> {
 public:
  PrivateGpu(const Machine& machine, std::span<const Rehearsal> rehearsals, const Encounter* encounter,
             const RehearsalOptions& options)
      : spec_(machine.spec),
        options_(options),
        topology_(spec_, 1, slice_chooser(spec_, *machine.policies)),
        engine_(StageDelays(spec_).lookahead, {}, options.threads),
        system_(machine, topology_,
                std::ranges::any_of(rehearsals, [&](const Rehearsal& each) { return uses_links(spec_, each); }),
                engine_) {
    engine_.add(*this);
    system_.dispatches().connect(topology_.front_end(), *this);
    const Allotment& allotment = *rehearsals.front().allotment;
    workload_.instances = {{.slices = {allotment.first_slice, allotment.slices}, .l2_share = allotment.l2_share}};
    system_.limit_l2(workload_.instances.front());
    if (rehearsals.front().ceiling < spec_.sm.clock) system_.limit_clock(0, rehearsals.front().ceiling);
    for (const Rehearsal& rehearsal : rehearsals) add(rehearsal, encounter, *machine.policies);
    for (unsigned group = 0; group < workload_.sm_groups.size(); ++group) {
      schedulers_.emplace_back(spec_, topology_, *machine.policies, system_.dispatches().outbox(topology_.front_end()),
                               workload_, group, system_.pages());
    }
    std::vector<LaunchToWarm> to_warm;
    for (const Launch& launch : launches_) to_warm.push_back({launch.rehearsal, launch.survey, *launch.context});
    warm_up(system_, spec_, to_warm);
    for (const Launch& launch : launches_) system_.begin_launch(*launch.context, 0);
    wake_at(Time());
  }

  /// A launch that starts early is released when it has come to rest, and no sooner than `lead`.
  Outcome run_alone(Time lead) {
    Launch& launch = launches_.front();
    Outcome outcome;
    outcome.timing.prologue = Time::never();
    if (launch.context->started_early) {
      run_until(kLongestPrologue);
      outcome.timing.prologue = std::max(lead, engine_.now());
      if (lead > Time()) waves_.reset();
      const Time arrival = outcome.timing.prologue + StageDelays(spec_).dispatch_hop;
      for (unsigned gpc = 0; gpc < topology_.gpc_count(); ++gpc)
        system_.dispatches().outbox(topology_.front_end()).send(gpc, {arrival, FlagWritten{0, 1, kPredecessorEnded}});
      wake_at(engine_.now());
    }
    while (run_until(waves_ ? waves_->next_look() : Time::never()) || system_.relax_flag_waits(engine_.now())) {
      if (!waves_ || engine_.now() < waves_->next_look()) continue;
      if (waves_->look({engine_.now(), system_.sm_cycle(), system_.peek(0), instructions_of(launch)}, outcome)) break;
    }
    KernelResult result{.name = launch.kernel.kernel->name, .duration = engine_.now()};
    if (outcome.timing.skipped == Time()) {
      result = finish(launch);
      outcome.counters = result.counters;
      outcome.timing.length = launch.end();
      outcome.timing.last_placement = std::min(launch.last_placement, launch.end());
    } else {
      system_.end_launch(0, result);
    }
    outcome.timing.ahead = outcome.timing.length - std::min(outcome.timing.length, launch.triggered);
    note_clock(outcome);
    outcome.timing.link_load = result.link_load;
    outcome.timing.most_resident = launch.most_resident;
    note_homes(launch, outcome);
    note_links(outcome);
    if (options_.profiles) note_profile(launch, outcome);
    return outcome;
  }

  std::array<Time, 2> run_together() {
    while (run_until(Time::never()) || system_.relax_flag_waits(engine_.now())) {
    }
    for (Launch& launch : launches_) finish(launch);
    return {launches_[0].end(), launches_[1].end()};
  }

  Time advance(Time end) override {
    reports_.open(end);
    Time now = next_time();
    for (; now < end; now = next_time()) step(now);
    return now;
  }

  void receive(std::span<Dispatch> dispatches) override {
    for (const Dispatch& dispatch : dispatches) reports_.add({dispatch.time, std::get<BlockProgress>(dispatch.what)});
    wake_at(reports_.next_time());
  }

  void describe_waits(std::vector<std::string>& lines) const override {
    for (const Launch& launch : launches_) {
      if (launch.unfinished > 0)
        lines.insert(lines.begin(),
                     fmt::format("kernel {} waits for {} blocks", launch.kernel.kernel->name, launch.unfinished));
    }
  }

 private:
  struct Report {
    Time time;
    BlockProgress what;
  };
  struct Launch {
    explicit Launch(const Rehearsal& what) : rehearsal(what), survey(what.body->survey()) {}

    /// When it has left the SMs, so that its end is `launch.end_latency` later.
    Time end() const { return std::max(last_exit, acknowledged); }

    Rehearsal rehearsal;
    const Survey& survey;
    LoadedKernel kernel;
    std::optional<LaunchProfile> profile;
    std::shared_ptr<const LaunchContext> context;
    unsigned group = 0;
    std::int64_t priority = 0;
    Time ready;
    std::uint64_t unfinished = 0;
    std::uint64_t untriggered = 0;
    std::uint64_t resident = 0;
    std::uint64_t most_resident = 0;
    Time last_placement;
    Time last_exit;
    Time acknowledged;
    Time triggered = Time::never();
  };

  void add(const Rehearsal& rehearsal, const Encounter* encounter, const Policies& policies) {
    const auto slot = static_cast<LaunchSlot>(launches_.size());
    const KernelBody& body = *rehearsal.body;
    Launch& launch = launches_.emplace_back(rehearsal);
    const Bytes place = mebibytes(16) * slot;
    launch.kernel = {.kernel = body.kernel,
                     .program = body.program,
                     .totals = body.trace->totals(body.id),
                     .occupancy = occupancy_of(*body.kernel, spec_),
                     .code = region_base(DriverRegion::kCode) + place,
                     .constants = region_base(DriverRegion::kConstants) + place};
    launch.unfinished = launch.untriggered = launch.kernel.totals.blocks;
    if (slot == 0 || rehearsal.allotment->sms != workload_.sm_groups.front())
      workload_.sm_groups.push_back(rehearsal.allotment->sms);
    launch.group = static_cast<unsigned>(workload_.sm_groups.size() - 1);
    if (slot == 0 || !encounter->is_one_tenant)
      workload_.tenants.push_back({.sm_group = launch.group, .sm_limit = rehearsal.allotment->sm_limit});
    if (encounter != nullptr) {
      launch.priority = encounter->priorities[slot];
      launch.ready = encounter->delay * slot;
    } else if (can_skip(launch, policies)) {
      waves_.emplace(launch.survey, spec_, *rehearsal.allotment, launch.kernel.totals);
    }
    if (waves_ || options_.profiles) launch.profile.emplace(body.program->ops.size(), options_.profiles);
    launch.context = std::make_shared<const LaunchContext>(
        LaunchContext{.slot = slot,
                      .sequence = slot + 1U,
                      .process = static_cast<std::uint32_t>(workload_.tenants.size() - 1),
                      .kernel = body.kernel,
                      .program = body.program,
                      .buffers = rehearsal.setup->buffers,
                      .code = launch.kernel.code,
                      .constants = launch.kernel.constants,
                      .memory = topology_.address_map(workload_.instances.front().slices),
                      .has_dependent = rehearsal.setup->has_dependent,
                      .started_early = rehearsal.setup->starts_early && encounter == nullptr,
                      .profile = launch.profile ? &*launch.profile : nullptr,
                      .tenant = static_cast<TenantId>(workload_.tenants.size() - 1)});
  }

  // Skipped blocks would give no homes to their pages, and a policy that binds blocks to modules changes their order.
  bool can_skip(const Launch& launch, const Policies& policies) const {
    const std::vector<ModuleId>& homes = launch.rehearsal.warmth->homes;
    const unsigned modules = topology_.modules_per_device();
    const ModuleChoice any{0, 1, modules, [&] { return std::vector<std::uint64_t>(modules); }};
    const bool is_in_order = modules == 1 || !policies.blocks.make(spec_.policies.blocks, spec_)->module_for(any);
    return !launch.survey.blocks.empty() && is_in_order && std::ranges::find(homes, Warmth::kNoHome) == homes.end();
  }

  // Returns whether anything still moves.
  bool run_until(Time end) {
    while (engine_.now() < end) {
      if (*options_.stop) throw Cancelled();
      if (!engine_.run_window()) return false;
      system_.end_window(engine_.now());
    }
    return true;
  }

  Time next_time() const {
    Time next = reports_.next_time();
    for (const Launch& launch : launches_) next = std::min(next, launch.ready);
    for (const BlockScheduler& scheduler : schedulers_) next = std::min(next, scheduler.next_time());
    return next;
  }

  void step(Time now) {
    if (reports_.next_time() == now) {
      hear(reports_.front().what, now);
      return reports_.pop();
    }
    if (const auto launch = std::ranges::find(launches_, now, &Launch::ready); launch != launches_.end()) {
      const KernelBody& body = *launch->rehearsal.body;
      launch->ready = Time::never();
      return schedulers_[launch->group].add(launch->context, launch->kernel, body.trace->blocks(body.id),
                                            launch->context->tenant, launch->priority, now);
    }
    const BlockScheduler::Placed placed = std::ranges::find(schedulers_, now, &BlockScheduler::next_time)->step();
    Launch& launch = launches_[placed.launch];
    for (const SmId sm : placed.sms) {
      launch.most_resident = std::max(launch.most_resident, ++launch.resident);
      launch.last_placement = now;
      if (waves_) waves_->placed(sm, now);
    }
  }

  void hear(const BlockProgress& block, Time now) {
    Launch& launch = launches_[block.launch];
    if (block.triggered && --launch.untriggered == 0) launch.triggered = now;
    if (block.exited) {
      schedulers_[launch.group].block_exited(block.sm, block.launch, now);
      --launch.resident;
      launch.last_exit = now;
      if (waves_) waves_->exited(block.sm, now);
    }
    if (block.finished && --launch.unfinished == 0) launch.acknowledged = now - spec_.launch.end_latency;
  }

  KernelResult finish(const Launch& launch) {
    refuse_to_wait_for(engine_.describe_waits(), engine_.now());
    const Time duration = launch.end() + spec_.launch.start_latency + spec_.launch.end_latency;
    KernelResult result{
        .name = launch.kernel.kernel->name, .duration = duration, .cycles = Clock(spec_.sm.clock).cycle_at(duration)};
    system_.end_launch(launch.context->slot, result);
    check_conservation(result, launch.kernel.totals, spec_);
    return result;
  }

  static std::vector<InstructionProfile> instructions_of(const Launch& launch) {
    std::vector<InstructionProfile> sum(launch.survey.issues.size());
    launch.profile->add_to(sum);
    return sum;
  }

  void note_clock(Outcome& outcome) {
    const double hertz = static_cast<double>(system_.sm_cycle().count()) / to_seconds(engine_.now());
    const bool multiplies = outcome.counters[Counter::kTensorCycles] > outcome.counters[Counter::kFp64TensorCycles];
    outcome.timing.clock = Frequency(std::llround(hertz));
    outcome.timing.felt_below = std::min(
        spec_.sm.clock, Frequency(std::llround(hertz / (multiplies ? clock_share_under_tensor_work(spec_.sm) : 1))));
  }

  void note_homes(const Launch& launch, Outcome& outcome) {
    if (launch.rehearsal.warmth->homes.empty()) return;
    for (const Extent& extent : launch.survey.footprint.extents) {
      for_each_page_of(launch.context->resolve(extent.first), extent.span, spec_.pages, [&](PageNumber page) {
        outcome.homes.push_back(system_.pages()->module_of(page).value_or(Warmth::kNoHome));
      });
    }
  }

  void note_links(Outcome& outcome) {
    const FabricResult fabric = system_.fabric_result();
    const Outcome::Timing& timing = outcome.timing;
    const double times = to_nanoseconds(timing.length) / to_nanoseconds(timing.length - timing.skipped);
    for (const LinkResult& link : fabric.links) {
      if (link.wire == Bytes()) continue;
      outcome.links.push_back({link.from, link.to, link.kind, link.bandwidth});
      add_traffic(outcome.links.back(), link, times);
    }
    outcome.links_in_use = Time(std::llround(static_cast<double>(fabric.in_use.count()) * times));
  }

  // What was skipped is taken to have gone as the rest did.
  static void note_profile(const Launch& launch, Outcome& outcome) {
    outcome.instructions = instructions_of(launch);
    launch.profile->add_to(outcome.reads);
    if (outcome.timing.skipped == Time()) return;
    for (std::size_t i = 0; i < outcome.instructions.size(); ++i) {
      InstructionProfile& profile = outcome.instructions[i];
      const std::int64_t issues = launch.survey.issues[i];
      const auto scale = [&, seen = profile.issues](std::int64_t& count) {
        if (seen > 0)
          count = std::llround(static_cast<double>(count) * static_cast<double>(issues) / static_cast<double>(seen));
      };
      if (profile.issues == 0) profile.lanes = issues * traces::kWarpSize;
      scale(profile.lanes);
      scale(profile.operations);
      std::ranges::for_each(profile.stalls, scale);
      if (const auto reads = outcome.reads.find(launch.kernel.program->ops[i].pc); reads != outcome.reads.end()) {
        for (std::int64_t* count :
             {&reads->second.l1_sectors, &reads->second.l1_misses, &reads->second.l2_sectors, &reads->second.l2_misses})
          scale(*count);
      }
      profile.issues = issues;
    }
  }

  const MachineSpec& spec_;
  const RehearsalOptions& options_;
  Topology topology_;
  std::deque<Launch> launches_;
  Engine engine_;
  System system_;
  Workload workload_;
  std::deque<BlockScheduler> schedulers_;
  std::optional<SteadyWaves> waves_;
  Inbox<Report> reports_;
};

}  // namespace

bool uses_links(const MachineSpec& spec, const Rehearsal& rehearsal) {
  return spec.interconnect.modules * spec.span > 1 || !rehearsal.setup->on_host.empty();
}

Outcome rehearse_alone(const Machine& machine, const Rehearsal& rehearsal, const RehearsalOptions& options) {
  Outcome outcome = PrivateGpu(machine, {&rehearsal, 1}, nullptr, options).run_alone(Time());
  // Warps come to rest before their last instructions are through. In a short launch that matters.
  if (rehearsal.setup->starts_early && outcome.timing.length < kLongestPrologue * 10) {
    const Outcome::Timing early =
        PrivateGpu(machine, {&rehearsal, 1}, nullptr, options).run_alone(kLongestPrologue * 2).timing;
    outcome.timing.prologue = std::max(Time(), outcome.timing.length - (early.length - early.prologue));
  }
  return outcome;
}

std::array<Time, 2> rehearse_together(const Machine& machine, const Encounter& encounter,
                                      const RehearsalOptions& options) {
  return PrivateGpu(machine, encounter.launches, &encounter, options).run_together();
}

}  // namespace warpline::models
