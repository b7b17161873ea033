#include "tools/reports/timeline/recorder.hpp"

#include <algorithm>
#include <utility>

#include "models/interconnect/link_graph.hpp"
#include "models/runtime/workload.hpp"
#include "sim/overloaded.hpp"
#include "tools/common/kernel_names.hpp"
#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "traces/model/command_names.hpp"
#include "traces/model/command_parts.hpp"

namespace warpline::reports {
namespace {

constexpr std::size_t kLabelWidth = 64;

std::string_view copy_name(traces::Copy::Direction direction) {
  switch (direction) {
    case traces::Copy::Direction::kHostToDevice: return "Copy to device";
    case traces::Copy::Direction::kDeviceToHost: return "Copy to host";
    case traces::Copy::Direction::kDeviceToDevice: return "Copy on device";
    default: return "Copy on host";
  }
}

std::string_view call_name(const traces::Command& command) {
  return std::visit(Overloaded{[](const traces::Copy& copy) { return copy_name(copy.direction); },
                               [](const traces::Allocate&) -> std::string_view { return "Allocate"; },
                               [](const traces::Free&) -> std::string_view { return "Free"; },
                               [](const traces::Memset&) -> std::string_view { return "Memset"; },
                               [](const traces::Prefetch&) -> std::string_view { return "Prefetch"; },
                               [](const traces::Launch&) -> std::string_view { return "Launch"; },
                               [](const traces::CreateStream&) -> std::string_view { return "Create stream"; },
                               [](const traces::RecordEvent&) -> std::string_view { return "Record event"; },
                               [](const traces::WaitEvent&) -> std::string_view { return "Wait for event"; },
                               [](const traces::Synchronize&) -> std::string_view { return "Synchronize"; },
                               [](const traces::LaunchGraph&) -> std::string_view { return "Launch graph"; },
                               [](const traces::Collective& call) { return traces::name_of(call.kind); },
                               [](const auto&) -> std::string_view { return "Other call"; }},
                    command.what);
}

Bytes bytes_moved(const traces::Command& command) {
  if (const auto* copy = std::get_if<traces::Copy>(&command.what)) return copy->size;
  if (const auto* collective = std::get_if<traces::Collective>(&command.what)) return collective->size;
  const auto* fill = std::get_if<traces::Memset>(&command.what);
  return fill != nullptr ? fill->size : Bytes();
}

}  // namespace

void Recorder::run_began(const models::MachineSpec& spec, const models::Workload& workload) {
  has_time_slices_ = workload.turns == models::Workload::Turns::kTimeSlices;
  sms_per_gpu_ = spec.sm.count;
  std::map<unsigned, std::uint32_t> instances;
  for (const models::Instance& instance : workload.instances)
    first_engines_.push_back({Track::Kind::kCopyEngine, instances[instance.device]++, instance.device});
  std::vector<std::string> names;
  for (const models::TenantPlan& plan : workload.tenants) {
    names.push_back(printable(plan.name));
    Tenant& tenant = tenants_.emplace_back(Tenant{.commands = &plan.trace->commands(),
                                                  .is_named = !plan.name.empty(),
                                                  .parallel_hosts = plan.trace->info().parallel_hosts});
    std::int64_t launches = 0;
    std::size_t nodes_left = 0;
    for (const traces::Command& command : *tenant.commands) {
      tenant.launch_numbers.push_back(std::holds_alternative<traces::Launch>(command.what) ? launches++ : 0);
      if (std::holds_alternative<traces::Launch>(command.what) && traces::given_duration(command)) knows_power_ = false;
      tenant.is_graph_node.push_back(nodes_left > 0 && plan.launch != models::LaunchMode::kStream);
      if (nodes_left > 0) --nodes_left;
      if (const auto* graph = std::get_if<traces::LaunchGraph>(&command.what)) nodes_left = graph->dependencies.size();
    }
  }
  Layout layout{names, TrafficMeters::names(), {}, workload.devices() * spec.span, spec.sm.count};
  const models::LinkGraph graph(spec.interconnect);
  for (const models::LinkId link : graph.links_near(layout.gpus))
    layout.links.push_back(printable(graph.link_name(link)));
  for (TimelineSink* sink : sinks_) sink->begin(layout);
}

void Recorder::run_ended(Time now) {
  for (const auto& [command, launch] : launches_) {
    close(launch.span, now, true);
    if (tenants_[command.tenant].switched_out) continue;
    for (const auto& [sm, stay] : launch.stays) close(stay.span, now, true);
  }
  for (const auto& [command, wait] : waits_) close(wait, now, true);
  for (const auto& [command, exchange] : exchanges_) close(exchange, now, true);
  for (Tenant& tenant : tenants_) {
    if (tenant.slice) close(*tenant.slice, now);
    close_ranges(tenant, now);
  }
  meters_.flush();
}

void Recorder::host_called(Command command, bool waits, Time now) {
  const Tenant& tenant = tenants_[command.tenant];
  const traces::Command& call = command_of(command);
  if (const auto* annotation = std::get_if<traces::Annotation>(&call.what)) return annotate(command, *annotation, now);
  if (tenant.is_graph_node[command.index] && !waits) return;

  const Span span{tenant.parallel_hosts ? Track{Track::Kind::kHost, command.tenant, call.process, call.thread}
                                        : Track{Track::Kind::kHost, command.tenant},
                  label(waits ? Label::Kind::kWait : Label::Kind::kCall, command.tenant, call_name(call)), now};
  if (waits) {
    waits_[command] = span;
  } else {
    close(span, now);
  }
}

void Recorder::host_resumed(Command command, Time now) {
  if (const auto wait = waits_.extract(command)) close(wait.mapped(), now);
}

void Recorder::annotate(Command command, const traces::Annotation& annotation, Time now) {
  const Track track{Track::Kind::kRanges, command.tenant, command_of(command).process, command_of(command).thread};
  std::vector<Range>& open = tenants_[command.tenant].ranges[track];
  if (annotation.kind != traces::Annotation::Kind::kEnd) {
    open.push_back({{track, label(Label::Kind::kPeriod, command.tenant, annotation.text), now}, {}});
  }
  if (annotation.kind == traces::Annotation::Kind::kBegin || open.empty()) return;
  close_range(open, now, false);
}

// Of spans that begin in one nanosecond, Perfetto takes the first in the file for the outermost.
void Recorder::close_range(std::vector<Range>& open, Time now, bool unfinished) {
  auto [span, spans] = std::move(open.back());
  open.pop_back();
  span.end = now;
  span.unfinished = unfinished;
  spans.insert(spans.begin(), span);
  if (!open.empty() && span.start - open.back().span.start < nanoseconds(1)) {
    open.back().held.insert(open.back().held.end(), spans.begin(), spans.end());
  } else {
    for (const Span& ended : spans) close(ended, ended.end, ended.unfinished);
  }
}

void Recorder::close_ranges(Tenant& tenant, Time now) {
  for (auto& [track, open] : std::exchange(tenant.ranges, {})) {
    while (!open.empty()) close_range(open, now, true);
  }
}

Span Recorder::transfer_span(Command command, std::string_view name, Time start) {
  return {.track = stream_of(command),
          .label = label(Label::Kind::kTransfer, command.tenant, name),
          .start = start,
          .figure = "bytes",
          .value = bytes_moved(command_of(command)).count()};
}

void Recorder::transfer_booked(Command command, const Transfer& transfer) {
  Span span = transfer_span(command, call_name(command_of(command)), transfer.start);
  close(span, transfer.end);
  span.track = first_engines_[transfer.instance];
  span.track.number = transfer.engine;
  close(span, transfer.end);
}

void Recorder::exchange_started(Command command, Time now) {
  const traces::Command& call = command_of(command);
  const bool is_copy = std::holds_alternative<traces::Copy>(call.what);
  exchanges_[command] = transfer_span(command, is_copy ? "Copy between GPUs" : call_name(call), now);
}

void Recorder::exchange_ended(Command command, Time now) {
  if (const auto exchange = exchanges_.extract(command)) close(exchange.mapped(), now);
}

void Recorder::launch_started(Command command, const std::shared_ptr<const traces::Kernel>& kernel, Time now) {
  // The first to use the GPU gets it without a switch.
  if (has_time_slices_ && !tenants_[command.tenant].slice) switched(command.tenant, true, now);
  if (const traces::Command& call = command_of(command); !std::holds_alternative<traces::Launch>(call.what)) {
    launches_[command].span = transfer_span(command, call_name(call), now);
    return;
  }
  launches_[command].span = {.track = stream_of(command),
                             .label = label(command.tenant, kernel),
                             .start = now,
                             .figure = "launch",
                             .value = tenants_[command.tenant].launch_numbers[command.index]};
}

models::LaunchProfile* Recorder::profile_for(Command command) {
  Launch& launch = launches_.at(command);
  const traces::Kernel* kernel = launch.span.label->kernel.get();
  return profiles_ != nullptr && kernel != nullptr ? &launch.profile.emplace(kernel->instructions.size()) : nullptr;
}

void Recorder::block_placed(Command command, unsigned sm, Time now) {
  Launch& launch = launches_.at(command);
  Stay& stay = launch.stays[sm];
  if (stay.resident++ == 0)
    stay.span = {.track = {Track::Kind::kSm, 0, sm / sms_per_gpu_, sm % sms_per_gpu_},
                 .label = launch.span.label,
                 .start = now,
                 .figure = "blocks"};
  ++stay.span.value;
}

void Recorder::block_exited(Command command, unsigned sm, Time now) {
  std::map<unsigned, Stay>& stays = launches_.at(command).stays;
  if (--stays.at(sm).resident > 0) return;
  if (!tenants_[command.tenant].switched_out) close(stays.at(sm).span, now);
  stays.erase(sm);
}

void Recorder::launch_ended(Command command, Time now) {
  const Launch& launch = launches_.at(command);
  close(launch.span, now);
  if (launch.profile) profiles_->add(command.tenant, launch.span.label->kernel, *launch.profile);
  launches_.erase(command);
  has_unmetered_launch_ = true;
}

void Recorder::switched(std::uint32_t id, bool in, Time now) {
  Tenant& tenant = tenants_[id];
  if (const std::optional<Span> slice = std::exchange(tenant.slice, {})) close(*slice, now);
  if (in) tenant.slice = {{Track::Kind::kTimeSlices, id}, label(Label::Kind::kPeriod, id, "Has the GPU"), now};
  if (std::exchange(tenant.switched_out, !in) == !in) return;
  for (auto& [command, launch] : launches_) {
    if (command.tenant != id) continue;
    for (auto& [sm, stay] : launch.stays) {
      if (!in) close(stay.span, now);
      stay.span.start = now;
      stay.span.value = stay.resident;
    }
  }
}

void Recorder::repetition_ended(std::uint32_t id, const models::Repetition& repetition, Time skipped, Time now) {
  Tenant& tenant = tenants_[id];
  close_ranges(tenant, now);
  if (!tenant.is_named) return;
  // A backlog would need a lane for each repetition in it, so the wait behind the one before is left out.
  close({.track = {Track::Kind::kRepetitions, id},
         .label = label(Label::Kind::kPeriod, id, "Repetition"),
         .start = std::max(now - repetition.latency(), std::exchange(tenant.last_repetition_end, now)),
         .figure = "latency_ns",
         .value = repetition.latency() / nanoseconds(1)},
        now);
  if (skipped == Time()) return;
  for (TimelineSink* sink : sinks_)
    sink->mark(now, format_time(skipped) + " of steady repetitions were reused here, and are not shown");
}

void Recorder::sampled(const Sample& sample) {
  has_unmetered_launch_ = false;
  meters_.add(sample);
}

void Recorder::power_measured(const PowerReading& reading) {
  if (!knows_power_) return;
  for (TimelineSink* sink : sinks_) sink->add_power(reading);
}

Track Recorder::stream_of(Command command) const {
  const traces::Command& call = command_of(command);
  return {Track::Kind::kStream, command.tenant, call.device, call.stream};
}

const Label* Recorder::label(Label::Kind kind, std::uint32_t tenant, std::string_view name) {
  const Label*& known = named_labels_[{kind, tenant, std::string(name)}];
  if (known == nullptr) {
    known = &labels_.emplace_back(
        Label{static_cast<std::uint32_t>(labels_.size()), kind, tenant, truncate(printable(name), kLabelWidth)});
  }
  return known;
}

const Label* Recorder::label(std::uint32_t tenant, const std::shared_ptr<const traces::Kernel>& kernel) {
  const Label*& known = kernel_labels_[{tenant, kernel.get()}];
  if (known == nullptr) {
    known = &labels_.emplace_back(Label{static_cast<std::uint32_t>(labels_.size()), Label::Kind::kKernel, tenant,
                                        short_kernel_name(kernel->name, kLabelWidth), kernel});
  }
  return known;
}

void Recorder::close(Span span, Time end, bool unfinished) {
  span.end = end;
  span.unfinished = unfinished;
  if (span.track.kind != Track::Kind::kRanges) {
    std::vector<Time>& lanes = lanes_free_at_[span.track];
    const auto free = std::ranges::find_if(lanes, [&](Time free_at) { return free_at <= span.start; });
    span.track.lane = static_cast<std::uint32_t>(free - lanes.begin());
    (free == lanes.end() ? lanes.emplace_back() : *free) = end;
  }
  for (TimelineSink* sink : sinks_) sink->add(span);
}

}  // namespace warpline::reports
