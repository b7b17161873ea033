#include "models/runtime/job_log.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "traces/model/command_names.hpp"

namespace warpline::models {
namespace {

bool is_collective(const traces::Command& command) { return std::holds_alternative<traces::Collective>(command.what); }

/// What a command counts as on the critical path.
std::pair<PathPart::Kind, std::string_view> part_of(const Tenant& tenant, WorkId id) {
  using enum PathPart::Kind;
  if (const LoadedKernel* kernel = tenant.launch(id).kernel; kernel != nullptr && !tenant.launch(id).is_drivers)
    return {kKernel, kernel->kernel->name};
  if (const auto* call = std::get_if<traces::Collective>(&tenant.command(id).what))
    return {kCommunication, traces::name_of(call->kind)};
  if (tenant.devices().peer_copy(id)) return {kCommunication, "copy"};
  return {tenant.uses_gpu(id) ? kCopy : kHost, ""};
}

}  // namespace

void JobLog::add(const Tenant& tenant) {
  std::optional<Job>& entry = jobs_.emplace_back();
  if (tenant.plan().devices() == 1 && std::ranges::none_of(tenant.plan().trace->commands(), is_collective)) return;
  Job& job = entry.emplace(
      Job{&tenant, std::vector<Command>(tenant.works().size()), std::vector<Rank>(tenant.plan().devices())});
  for (WorkId id = 0; id < job.commands.size(); ++id) {
    Command& command = job.commands[id];
    command.rank = tenant.device_of(id);
    ++job.ranks[command.rank].commands;
    for (const WorkId next : tenant.works()[id].successors)
      job.commands[next].foreign += tenant.device_of(next) != command.rank ? 1 : 0;
    if (!tenant.uses_gpu(id)) continue;
    const auto* copy = std::get_if<traces::Copy>(&tenant.command(id).what);
    if (part_of(tenant, id).first == PathPart::Kind::kCommunication) {
      command.role = Role::kExchanges;
    } else {
      const bool on_gpu = copy == nullptr || copy->direction == traces::Copy::Direction::kDeviceToDevice;
      command.role = on_gpu ? Role::kComputes : Role::kCopiesWithHost;
    }
  }
}

void JobLog::Rank::pass_time(Time now) {
  const auto has = [this](Role role) { return on_gpu[static_cast<std::size_t>(role)] > 0; };
  Phase phase = Phase::kHost;
  if (has(Role::kComputes)) {
    phase = moving > 0 ? Phase::kOverlapped : Phase::kCompute;
  } else if (moving > 0) {
    phase = Phase::kExposed;
  } else if (has(Role::kExchanges) || (!has(Role::kCopiesWithHost) && (awaits_peers > 0 || unended == 0))) {
    phase = Phase::kWaiting;
  }
  step.phases[static_cast<std::size_t>(phase)] += now - std::exchange(since, now);
}

void JobLog::step_began(TenantId tenant, Time now) {
  std::optional<Job>& job = jobs_[tenant];
  if (!job) return;
  job->current.began = now;
  job->current.courses.assign(job->commands.size(), {});
  for (Rank& rank : job->ranks)
    rank = {.commands = rank.commands, .unended = rank.commands, .since = now, .total = rank.total};
}

void JobLog::step_ended(TenantId tenant, Time now) {
  std::optional<Job>& job = jobs_[tenant];
  if (!job) return;
  for (Rank& rank : job->ranks) {
    rank.pass_time(now);
    for (std::size_t phase = 0; phase < kPhaseNames.size(); ++phase)
      rank.total.phases[phase] += rank.step.phases[phase];
  }
  ++job->steps;
  job->time += now - job->current.began;
  std::swap(job->current, job->finished);
}

template <class Change>
void JobLog::update(WorkRef work, Time now, Change change) {
  std::optional<Job>& job = jobs_[work.tenant];
  if (!job) return;
  const Command& command = job->commands[work.id];
  Rank& rank = job->ranks[command.rank];
  rank.pass_time(now);
  change(job->current.courses[work.id], rank, *job);
}

void JobLog::follows_on_host(WorkRef work, WorkId before) {
  if (std::optional<Job>& job = jobs_[work.tenant]) job->current.courses[work.id].host_before = before;
}

void JobLog::issued(WorkRef work, Time ready, Time now) {
  update(work, now, [&](Course& course, Rank& rank, const Job& job) {
    course.issued = now;
    if (ready > std::exchange(course.ready, ready)) course.cause = kNobody;
    rank.awaits_peers += static_cast<int>(job.commands[work.id].foreign - course.foreign_done);
  });
}

void JobLog::released(WorkRef work, WorkId by, Time ready, Time now) {
  update(work, now, [&](Course& course, Rank& rank, const Job& job) {
    if (job.commands[by].rank != job.commands[work.id].rank) {
      ++course.foreign_done;
      if (course.issued != Time::never()) --rank.awaits_peers;
    }
    if (ready < course.ready) return;
    course.ready = ready;
    course.released = now;
    course.cause = by;
  });
}

void JobLog::reached_gpu(WorkRef work, Time now) {
  update(work, now, [&](Course& course, Rank& rank, const Job& job) {
    course.is_on_gpu = true;
    ++rank.on_gpu[static_cast<std::size_t>(job.commands[work.id].role)];
  });
}

void JobLog::started(WorkRef work, Time now) {
  update(work, now, [&](Course& course, Rank&, const Job&) { course.started = now; });
}

void JobLog::transfer_began(WorkRef work, WorkId last, Time now) {
  update(work, now, [&](Course& course, Rank& rank, const Job&) {
    course.moved = now;
    course.last_rank = last;
    ++rank.moving;
  });
}

void JobLog::transfer_ended(WorkRef work, Time now) {
  update(work, now, [](Course&, Rank& rank, const Job&) { --rank.moving; });
}

void JobLog::ended(WorkRef work, Time now) {
  update(work, now, [&](Course& course, Rank& rank, Job& job) {
    course.ended = now;
    if (course.is_on_gpu) --rank.on_gpu[static_cast<std::size_t>(job.commands[work.id].role)];
    --rank.unended;
    job.current.last = work.id;
  });
}

/// Walks back from the end, from each command to what it waited for last.
void JobLog::find_critical_path(const Job& job, JobResult& result) {
  using enum PathPart::Kind;
  const Step& step = job.finished;
  std::map<std::pair<PathPart::Kind, std::string_view>, PathPart> parts;
  result.critical_time.resize(job.ranks.size());
  Time at = step.courses[step.last].ended;
  WorkId id = step.last;
  const auto back_to = [&](Time time, std::pair<PathPart::Kind, std::string_view> what) {
    if (time >= at) return;
    PathPart& part = parts[what];
    ++part.count;
    part.time += at - time;
    result.critical_time[job.commands[id].rank] += at - time;
    at = time;
  };
  while (id != kNobody) {
    if (const Course& own = step.courses[id]; own.moved != Time::never()) {
      back_to(own.moved, part_of(*job.tenant, id));
      id = own.last_rank;
      back_to(step.courses[id].started, {kLaunch, ""});
    } else {
      back_to(own.started, part_of(*job.tenant, id));
    }
    const Course& course = step.courses[id];
    back_to(course.cause != kNobody ? course.released : course.issued, {kLaunch, ""});
    WorkId before = course.cause;
    if (before == kNobody) {
      // The host has been busy since it last waited for the GPU.
      before = course.host_before;
      while (before != kNobody && !job.tenant->works()[before].blocks_host) before = step.courses[before].host_before;
      back_to(before != kNobody ? step.courses[before].ended : step.began, {kHost, ""});
    }
    id = before;
  }
  for (const auto& [what, part] : parts)
    result.critical_path.push_back({what.first, std::string(what.second), part.count, part.time});
  std::ranges::stable_sort(result.critical_path, std::greater<>(), &PathPart::time);
}

std::vector<JobResult> JobLog::results(unsigned gpus_per_device) const {
  std::vector<JobResult> results;
  for (TenantId id = 0; id < jobs_.size(); ++id) {
    const std::optional<Job>& job = jobs_[id];
    if (!job || job->steps == 0) continue;
    const auto steps = static_cast<std::int64_t>(job->steps);
    JobResult& result = results.emplace_back(JobResult{.tenant = id,
                                                       .gpus = job->tenant->plan().devices() * gpus_per_device,
                                                       .steps = job->steps,
                                                       .step_time = job->time / steps});
    for (unsigned number = 0; number < job->ranks.size(); ++number) {
      RankResult& rank = result.ranks.emplace_back(job->ranks[number].total);
      rank.gpu = (job->tenant->plan().first_device + number) * gpus_per_device;
      for (Time& time : rank.phases) time = time / steps;
    }
    find_critical_path(*job, result);
  }
  return results;
}

}  // namespace warpline::models
