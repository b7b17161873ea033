#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>

#include "traces/capture/assembly/command_log.hpp"
#include "traces/capture/assembly/times.hpp"
#include "traces/capture/deriver.hpp"
#include "traces/capture/inputs/kept_inputs.hpp"
#include "traces/capture/inputs/process_code.hpp"
#include "traces/capture/inputs/program_memory.hpp"
#include "traces/capture/protocol/channel.hpp"

namespace warpline::capture {

/// What the deriving passes of a capture share.
struct Derivation {
  Listings listings;
  Deriver deriver;
  std::optional<KeptInputs> kept;
  Bytes keep_ahead;
  std::atomic<std::uint32_t> kept_launches = 0;
};

/// The capture's end of the conversation with the recorder in one process. Each has a thread of its own.
class TracedProcess {
 public:
  /// `derivation` is null in the timing pass.
  TracedProcess(Channel channel, const Settings& settings, RunLog& run, Derivation* derivation);

  bool is_connected() const { return channel_.is_open(); }

  /// Takes one report and answers it. Throws InputError when the capture cannot go on.
  void serve();
  /// Ends the conversation; the process runs on unobserved.
  std::optional<ProcessTimes> finish();

 private:
  void handle(const Gpu& gpu);
  void handle(const Call& call);
  void handle(const Stall& stall);
  void handle(const KernelRun& run);
  void handle(const ProfilerSwitch& profiler) { log_.switch_profiler(profiler.on); }
  void handle(const Note& note);
  static void handle(const Refusal& refusal) { throw InputError(refusal.reason); }
  void handle(const Membership& membership) { memberships_.push_back(membership); }
  void handle(const Offer& offer);
  void handle(const Cubin& cubin);
  void handle(const Foresight& foresight);
  void handle(const LaunchRequest& request);

  /// What became of the launch that is about to be reported.
  struct Prepared {
    std::optional<Body> body;
    std::string failure = "the driver did not describe it";
    std::optional<std::uint32_t> kept_inputs;
  };

  void derive(LaunchRequest request);
  bool has_absent_ranks(const traces::Collective& call) const;

  Channel channel_;
  Settings settings_;
  RunLog& run_;
  Derivation* derivation_;
  ProcessLog log_;
  ProgramMemory memory_;
  ScratchFolder cubins_;
  std::optional<ProcessCode> code_;
  Prepared prepared_;
  ProcessTimes times_;
  std::set<std::uint32_t> correlations_;
  std::vector<Membership> memberships_;
  bool has_absent_data_ = false;
};

}  // namespace warpline::capture
