#pragma once

#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "models/runtime/contention.hpp"
#include "models/runtime/occupancy.hpp"
#include "models/runtime/workload.hpp"

namespace warpline::models {

/// Takes the place of the block schedulers, the SMs and the memory of one instance in a sampled run.
///
/// A launch that is alone takes the time of its rehearsal. In company, its blocks get SMs by the rules of
/// BlockScheduler, but move in cohorts that start and end together, at a speed that `Contention` sets.
class CohortScheduler {
 public:
  struct Job {
    WorkRef work;
    unsigned group = 0;  ///< Among this scheduler's.
    unsigned sm_limit = 0;
    std::int64_t priority = 0;
    const Demand* demand = nullptr;  ///< Null for a collective's call, which takes `blocks` whole SMs.
    Occupancy occupancy;
    std::uint64_t blocks = 0;
    bool awaits_predecessor = false;
    bool has_dependent = false;
  };
  struct Notice {
    enum class Kind : std::uint8_t { kOnSms, kOffSms, kTriggered, kFinished, kHolds };

    Kind kind;
    WorkRef work;
    Time time;
  };
  /// By how much more than `Contention` says each of two jobs slows the other. The older comes first.
  using Correction = std::function<std::array<double, 2>(const Job&, const Job&)>;

  /// `groups` has the number of SMs in each.
  CohortScheduler(const MachineSpec& spec, const std::vector<unsigned>& groups, Correction correction);

  void add(const Job& job, Time now);
  /// A call gives its SMs back.
  void release(WorkRef call, Time now);
  void predecessor_ended(WorkRef work, Time now);
  void set_paused(unsigned group, bool paused, Time now);
  /// The share of DRAM's time that transfers take.
  void set_transfer_load(double share, Time now);
  void limit_clock(Frequency ceiling, Time now);
  /// The share of a launch's blocks that is done, partial ones included.
  double progress_of(WorkRef work, Time now);

  bool queues(unsigned group, TenantId tenant) const;
  /// Whether the tenant waits for nothing but its context's turn.
  bool awaits_turn(TenantId tenant) const;

  Time next_time() const { return notices_.empty() ? next_ : notices_.front().time; }
  /// Moves on to `next_time()`.
  std::optional<Notice> step();

 private:
  using Kind = Notice::Kind;
  struct Cohort {
    std::vector<std::uint16_t> on;  // Blocks on each SM.
    std::uint64_t blocks = 0;
    double wave = 0;  // In picoseconds at full speed, as is the next.
    double left = 0;
    std::uint64_t renewals = 0;  // The waves after this one in which it can keep its places.
  };
  struct Running {
    Job job;
    std::uint64_t order = 0;
    std::uint64_t unplaced = 0;
    std::uint64_t resident = 0;
    std::vector<Cohort> cohorts;
    double speed = 1;
    double allowance = 0;  // How far it can go on before its predecessor has ended.
    bool is_on_sms = false;
    bool was_crowded = false;                                   // It has found less room than in its rehearsal.
    std::vector<std::pair<std::uint64_t, double>> corrections;  // For those that it has met, by their order.
  };
  struct Group {
    std::vector<SmUse> sms;
    bool paused = false;
  };

  void notify(Notice::Kind kind, const Running& running, Time now) {
    notices_.push_back({kind, running.job.work, now});
  }
  Time stretched(Time time) const;
  void begin(const Job& job);
  void catch_up(Time now);
  void move_to(Time now);
  void retire(Time now);
  void vacate(Running& running, const Cohort& cohort);
  bool place(Running& running, Time now);
  void spread(std::uint64_t blocks, unsigned new_sms, bool packs, std::vector<std::uint16_t>& on);
  void plan(Time now);
  void set_speeds();
  double correction_of(Running& one, Running& other);
  Time next_change_of(const Running& running, Time now) const;

  const MachineSpec& spec_;
  Correction correction_;
  std::vector<Group> groups_;
  std::list<Running> running_;  // The most urgent first, and then the oldest.
  std::optional<Job> lone_;     // A launch that nothing has disturbed since `now_` has no cohorts yet.
  bool lone_has_triggered_ = false;
  double transfer_load_ = 0;
  Frequency ceiling_ = Frequency::never();
  std::uint64_t added_ = 0;
  std::deque<Notice> notices_;
  std::vector<std::uint16_t> room_;
  std::vector<char> is_open_;
  Time now_;
  Time next_ = Time::never();
};

}  // namespace warpline::models
