#include "traces/profiles/program.hpp"

#include <algorithm>
#include <utility>

#include "sim/error.hpp"
#include "sim/overloaded.hpp"
#include "traces/profiles/dependences.hpp"

namespace warpline::traces::profiles {
namespace {

constexpr Time kLongestLaunchDelay = microseconds(20);

/// Of the delays that are short enough to be nothing but the launch's own. Old profiles round each, so not the median.
class MeanDelay {
 public:
  void add(Time delay) {
    if (delay > kLongestLaunchDelay) return;
    sum_ += std::max(delay, Time());
    ++count_;
  }
  std::optional<Time> value() const { return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt; }

 private:
  Time sum_;
  std::int64_t count_ = 0;
};

class ProgramWriter {
 public:
  explicit ProgramWriter(Program& program)
      : program_(program), process_(program.process), actions_(order_actions(process_)) {
    find_dependences(process_, actions_);
    begin_ = host_ = std::min(actions_.front().call.span.start, process_.steps.front().span.start);
    measure_delays();
  }

  void write() && {
    program_.commands.reserve(process_.activities.size() * 9 / 8);
    program_.measured.reserve(program_.commands.capacity());
    mark({Annotation::Kind::kMark, "profile begins"}, begin_);
    for (std::size_t place = 0; place < actions_.size(); ++place) {
      mark_steps_until(actions_[place].call.span.start);
      actions_[place].is_work() ? add_work(place) : wait_on_host(actions_[place]);
    }
    mark_steps_until(Time::never());
    process_.gpu.delays.graph_gap = graph_gap_.value();
    note_unexplained();
  }

 private:
  void measure_delays() {
    MeanDelay submission;
    MeanDelay gap;
    for (const Action& action : actions_) {
      if (!action.is_work() || action.call.span.duration() == Time() || !action.host_waits_for.empty()) continue;
      if (action.ready <= action.call.span.start) submission.add(action.span.start - action.call.span.end);
      if (action.ready >= action.call.span.end + microseconds(10)) gap.add(action.span.start - action.ready);
    }
    process_.gpu.delays = {submission.value(), gap.value()};
  }

  /// The host's time until `time`, which it has then spent.
  Time advance_host(Time time) { return std::max(time, host_) - std::exchange(host_, std::max(time, host_)); }

  Command& add(Command command, std::optional<Span> measured = {}) {
    program_.measured.push_back(
        measured ? std::optional(MeasuredRun::Interval{measured->start - begin_, measured->duration()}) : std::nullopt);
    return program_.commands.emplace_back(std::move(command));
  }

  Command& add_in(StreamKey stream, decltype(Command::what) what, std::optional<Span> measured = {}) {
    // Whatever the default stream made others wait for is among the dependences.
    const auto [entry, is_new] = streams_.try_emplace(stream, static_cast<StreamId>(streams_.size() + 1));
    if (is_new) add({CreateStream{.non_blocking = true}, entry->second, stream.device});
    return add({std::move(what), entry->second, stream.device}, measured);
  }

  void mark(Annotation annotation, Time time) {
    add({.what = std::move(annotation), .host_gap = advance_host(time)}, Span{time, time});
  }

  void mark_steps_until(Time time) {
    for (; marks_ < 2 * process_.steps.size(); ++marks_) {
      const Step& step = process_.steps[marks_ / 2];
      const bool begins = marks_ % 2 == 0;
      if (begins ? step.span.start > time : step.span.end >= time) return;
      mark({begins ? Annotation::Kind::kBegin : Annotation::Kind::kEnd, step.name},
           begins ? step.span.start : step.span.end);
    }
  }

  /// What is left of the call after its wait is the host's own time.
  void wait_on_host(const Action& action) {
    Time resumed = host_;
    for (const std::size_t work : action.host_waits_for) {
      const Time gap = advance_host(action.call.span.start);
      add_in(actions_[work].stream, Synchronize{Synchronize::Scope::kEvent, static_cast<EventId>(work)}).host_gap = gap;
      resumed = std::max(resumed, actions_[work].span.end);
    }
    advance_host(resumed);
  }

  /// When the host let go of the work, had it not had to wait.
  Time issue_time(const Action& action, bool blocks) const {
    const Span call = action.call.span;
    const Time on_its_way = action.span.start - process_.gpu.delays.submit_latency.value_or(Time());
    const Time issued = blocks ? call.start + on_its_way - std::max(call.start, action.ready) : on_its_way;
    return std::clamp(issued, call.start, call.end);
  }

  void add_work(std::size_t place) {
    const Action& action = actions_[place];
    const bool blocks = !action.host_waits_for.empty() && action.host_waits_for.back() == place;
    if (!blocks) wait_on_host(action);
    for (const std::size_t work : action.after) add_in(action.stream, WaitEvent{static_cast<EventId>(work)});

    const Time called = std::max(host_, action.call.span.start);
    const Time gap = advance_host(issue_time(action, blocks));
    const bool is_graph = action.call.kind == Call::Kind::kGraphLaunch;
    const LaunchDelays& delays = process_.gpu.delays;
    const Time could_start =
        std::max(action.ready + delays.gap.value_or(Time()), host_ + delays.submit_latency.value_or(Time()));
    const bool is_held =
        !blocks && add_unexplained(action, {could_start, action.span.start - delays.gap.value_or(Time())});
    const std::size_t own = is_graph ? add_graph(action) : add_activity(action, action.first, action.ready);
    const std::size_t first = own - (is_held ? 1 : 0);
    // The least that is not "unknown", so that a replay adds no cost of its own.
    for (std::size_t each = first; each < (is_graph ? own + 1 : program_.commands.size()); ++each)
      program_.commands[each].call_time = Time(1);
    program_.commands[first].host_gap = gap;
    program_.commands[first].call_time = std::max(host_ - called, Time(1));

    if (action.is_awaited) add_in(action.stream, RecordEvent{static_cast<EventId>(place)});
    if (blocks) wait_on_host(action);
  }

  /// A work that starts long after it could has stood behind something: kernels whose records were lost, another
  /// process, or full SMs. That takes its time in a replay too.
  bool add_unexplained(const Action& action, Span delay) {
    if (delay.duration() <= kLongestLaunchDelay) return false;
    const KernelId kernel = process_.add(Kernel{.name = "(time that the profile does not explain)"});
    add_in(action.stream, Launch{.kernel = kernel, .duration = delay.duration()}, delay);
    unexplained_[action.stream] += delay.duration();
    return true;
  }

  void note_unexplained() {
    Time most;
    for (const auto& [stream, time] : unexplained_) most = std::max(most, time);
    if (most * 100 <= host_ - begin_) return;
    process_.notes.emplace_back(
        "for over 1% of the profile, a stream had work that did not start and no record says why, as when other "
        "streams "
        "fill the GPU or the profiler loses a graph's kernels; that time is kept as it was, as '(time that the profile "
        "does not explain)'");
  }

  /// Returns the place of its first command. Time in which it overlapped its predecessor counts once, as that one's.
  std::size_t add_activity(const Action& action, std::size_t place, Time ready) {
    const Activity& activity = process_.activities[place];
    const bool overlaps = ready > activity.span.start && ready <= activity.span.end;
    const Time duration = activity.span.end - (overlaps ? ready : activity.span.start);
    const auto add_own = [&](decltype(Command::what) what) { add_in(action.stream, std::move(what), activity.span); };
    std::size_t added = 1;
    std::visit(Overloaded{[&](KernelId kernel) { add_own(Launch{.kernel = kernel, .duration = duration}); },
                          [&](const Memset& fill) { add_own(Memset{.size = fill.size, .duration = duration}); },
                          [&](Copy copy) {
                            copy.blocks_host = false;
                            copy.duration = duration;
                            add_own(copy);
                          },
                          [&](const std::vector<Message>& messages) {
                            added = messages.size();
                            for (const Collective& call : calls_of(messages)) add_own(call);
                          }},
               activity.what);
    return program_.commands.size() - added;
  }

  std::vector<Collective> calls_of(const std::vector<Message>& messages) {
    if (messages.empty()) {
      throw InputError({.file = process_.file},
                       "an NCCL kernel has neither a size nor a launch in the profile; record it again with the host's "
                       "calls, and with record_shapes=True");
    }
    const std::uint64_t batch = messages.size() > 1 ? ++batches_ : 0;
    std::vector<Collective> calls;
    for (const Message& message : messages)
      calls.push_back({.kind = message.kind,
                       .size = message.size,
                       .communicator = message.group,
                       .root = message.root,
                       .peer = message.peer,
                       .group = batch});
    return calls;
  }

  std::size_t add_graph(const Action& action) {
    add_in(action.stream, LaunchGraph());
    const std::size_t launch = program_.commands.size() - 1;
    LaunchGraph graph;
    std::vector<std::uint32_t> last_commands;  // Of each activity, since a batch is several nodes.
    for (std::vector<std::uint32_t>& earlier : graph_dependences(process_, action)) {
      const std::size_t place = action.first + last_commands.size();
      Time ready = Time() - Time::never();
      for (std::uint32_t& node : earlier) {
        ready = std::max(ready, process_.activities[action.first + node].span.end);
        node = last_commands[node];
      }
      const Time start = process_.activities[place].span.start;
      if (!earlier.empty()) graph_gap_.add(start - ready);
      if (add_unexplained(action, {std::max(ready, action.span.start), start})) {
        graph.dependencies.push_back(earlier);
        earlier = {static_cast<std::uint32_t>(graph.dependencies.size() - 1)};
      }
      add_activity(action, place, ready);
      graph.dependencies.resize(program_.commands.size() - launch - 1, earlier);
      last_commands.push_back(static_cast<std::uint32_t>(graph.dependencies.size() - 1));
    }
    program_.commands[launch].what = std::move(graph);
    return launch;
  }

  Program& program_;
  Process& process_;
  std::deque<Action> actions_;
  std::map<StreamKey, StreamId> streams_;
  Time begin_;
  Time host_;
  std::size_t marks_ = 0;
  std::uint64_t batches_ = 0;
  MeanDelay graph_gap_;
  std::map<StreamKey, Time> unexplained_;
};

}  // namespace

Program program_of(Process process) {
  Program program{std::move(process)};
  ProgramWriter(program).write();
  program.process.activities = std::deque<Activity>();
  program.process.waits.clear();
  return program;
}

}  // namespace warpline::traces::profiles
