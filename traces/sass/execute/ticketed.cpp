// The persistent kernels of cuBLAS and cuDNN draw their tiles from a counter, and share nothing else. Between two draws
// a cluster needs no other, so all of them run side by side, and the counter serves those first that have done least.

#include <atomic>
#include <deque>
#include <future>

#include "traces/sass/execute/interpreter.hpp"
#include "traces/sass/execute/schedule.hpp"

namespace warpline::sass {

bool Interpreter::awaits_ticket(const Operation& op, LaneMask mask) {
  const Places places = locate(op, op.addresses[0], op.space, mask);
  if (places.space == Space::kShared) return current_step().polls && must_wait(op, mask);
  if (ticket_) return !ticket_->drawn || ticket_->warp != warp_;

  const unsigned lane = first_lane(mask);
  const Word step = stored_word(op.values[0], 0, lane);
  const Word original = global_.read(places.addresses[lane], 4);
  const bool adds = !(op.has("CAS") || op.has("CAST") || op.has("EXCH") || op.has("MIN") || op.has("MAX") ||
                      op.has("AND") || op.has("OR") || op.has("XOR"));
  const bool counts = adds && current_step().evaluates && op.width == 4;
  if (!counts || places.space != Space::kGlobal || places.doubt || std::popcount(mask) != 1 || step.tag != kKnown ||
      step.bits == 0 || original.tag != kKnown) {
    findings_.communicates = true;
  } else {
    watch_for_races(places, true);
    ticket_ = {&op, warp_, places.addresses[lane], original.bits, step.bits};
  }
  return true;
}

void Interpreter::draw_ticket(std::map<std::uint64_t, std::uint32_t>& counters) {
  Ticket& ticket = ticket_.value();
  std::uint32_t& counter = counters.try_emplace(ticket.address, ticket.original).first->second;
  ticket.drawn = std::exchange(counter, apply_atomic(*ticket.op, {counter}, {ticket.step}, {})[0]);
  ++changes_;
}

namespace {

class TicketedRun {
 public:
  TicketedRun(const Launch& launch, const Slice& slice) : launch_(launch) {
    for (std::uint64_t number = 0; number < launch.cluster_count(); ++number)
      workers_.emplace_back(launch, slice).cluster.start(launch, number);
  }

  Attempt run(std::uint64_t first, const ClusterSink& sink) {
    Attempt attempt{.emitted = first};
    std::vector<Worker*> running;
    for (Worker& worker : workers_) running.push_back(&worker);
    for (; !running.empty(); running = serve_earliest()) {
      advance(running);
      for (Worker* worker : running) note(worker->interpreter, attempt.findings);
      attempt.cancelled = is_cancelled();
      if (attempt.cancelled || attempt.findings.spoiled()) {
        attempt.findings.guesses.clear();
        return attempt;
      }
    }
    for (; attempt.emitted < workers_.size(); ++attempt.emitted) {
      std::vector<traces::BlockTrace> blocks = workers_[attempt.emitted].cluster.take_traces();
      sink(blocks);
    }
    return attempt;
  }

 private:
  struct Worker {
    Worker(const Launch& launch, const Slice& slice)
        : interpreter(launch, slice, Sharing::kTicketed), cluster(launch, slice) {}

    Interpreter interpreter;
    Cluster cluster;
    std::uint64_t last_draw = 0;  // In executed instructions, which stand for time.
  };

  bool is_cancelled() {
    const std::scoped_lock lock(mutex_);
    return launch_.options.cancelled && launch_.options.cancelled();
  }

  /// Until each has ended or can do no more without a ticket.
  void advance(const std::vector<Worker*>& workers) {
    constexpr std::uint64_t kTurnsBetweenPolls = 256;
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t index = next++; index < workers.size(); index = next++) {
        auto& [interpreter, cluster, last_draw] = *workers[index];
        Discovery discovery;
        for (std::uint64_t turn = 1; !cluster.finished(); ++turn) {
          if (discovery.is_over(interpreter.findings(), interpreter.executed())) break;
          if (turn % kTurnsBetweenPolls == 0 && is_cancelled()) return;
          if (interpreter.run(cluster)) continue;
          if (interpreter.wants_ticket()) break;
          interpreter.relax(std::array{&cluster});
        }
      }
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(launch_.options.threads, workers.size()))
      helpers.push_back(std::async(std::launch::async, work));
    work();
    for (std::future<void>& helper : helpers) helper.get();
  }

  /// No writes are kept, so nothing that is written may be needed.
  void note(Interpreter& interpreter, Findings& findings) {
    findings.merge(interpreter.findings());
    for (const auto& [buffer, own] : interpreter.buffer_uses()) {
      std::array<bool, 2>& all = buffer_uses_[buffer];
      all = {all[0] || own[0], all[1] || own[1]};
      findings.communicates |= all[0] && all[1];
    }
  }

  /// Serves those that ask before the earliest is likely to be back.
  std::vector<Worker*> serve_earliest() {
    std::vector<Worker*> waiting;
    for (Worker& worker : workers_) {
      if (!worker.cluster.finished()) waiting.push_back(&worker);
    }
    if (waiting.empty()) return {};
    const auto time_of = [](const Worker* worker) { return worker->interpreter.executed(); };
    std::ranges::stable_sort(waiting, {}, time_of);
    const std::uint64_t now = time_of(waiting.front());
    const std::uint64_t horizon = now + (now - waiting.front()->last_draw) / 2;
    waiting.erase(std::ranges::upper_bound(waiting, horizon, {}, time_of), waiting.end());
    for (Worker* worker : waiting) {
      worker->interpreter.draw_ticket(counters_);
      worker->last_draw = time_of(worker);
    }
    return waiting;
  }

  const Launch& launch_;
  std::deque<Worker> workers_;
  std::map<std::uint64_t, std::uint32_t> counters_;  // By address.
  Interpreter::BufferUses buffer_uses_;
  std::mutex mutex_;
};

}  // namespace

Attempt run_ticketed(const Launch& launch, const Slice& slice, std::uint64_t first, const ClusterSink& sink) {
  if (launch.cluster_count() > launch.resident_clusters()) return {first, {.communicates = true}};
  return TicketedRun(launch, slice).run(first, sink);
}

}  // namespace warpline::sass
