#pragma once

#include <vector>

#include "models/runtime/host.hpp"
#include "models/runtime/run_state.hpp"

namespace warpline::models {

/// Issues each tenant's commands at its host's pace, and starts each once those that it waits for are done.
class Streams {
 public:
  /// Whoever carries the commands out. It must call `end` for each that is started.
  class Executor {
   public:
    virtual ~Executor() = default;
    virtual void issued(WorkRef work) = 0;
    virtual void start(WorkRef work, Time now) = 0;
    virtual void repetition_ended(TenantId tenant, Time now) = 0;
  };

  Streams(RunState& run, Executor& executor);

  void begin_repetition(TenantId id, Time now);
  /// A running launch lets its programmatic successors start.
  void trigger(WorkRef work, Time now);
  void end(WorkRef work, Time now);

  /// In the current repetition.
  bool has_ended(WorkRef work) const { return tenants_[work.tenant].commands[work.id].ended; }

 private:
  struct CommandState {
    Time ready;
    std::uint32_t predecessors = 0;
    bool issued = false;
    bool on_gpu = false;
    bool triggered = false;
    bool ended = false;
  };
  struct TenantState {
    Host host;
    std::vector<CommandState> commands;
    std::size_t unended = 0;
    Time arrived;
    Time began;  // Later, if its host had to wake.
    std::optional<Time> ended;
  };

  CommandState& state_of(WorkRef work) { return tenants_[work.tenant].commands[work.id]; }
  bool has_busy_neighbour(TenantId id, Time now) const;
  void issue_after_gap(WorkRef work, Time now);
  void issue_next(WorkRef work, Time now);
  void issue(WorkRef work, Time now);
  void release(WorkRef work, WorkId by, Time ready, Time now);
  void start_if_ready(WorkRef work, Time now);
  void note_on_gpu(WorkRef work, Time now);
  Time gap_between(const Tenant& tenant, WorkId before, WorkId next) const;

  RunState& run_;
  Executor& executor_;
  std::vector<TenantState> tenants_;
};

}  // namespace warpline::models
