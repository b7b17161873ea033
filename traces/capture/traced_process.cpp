#include "traces/capture/traced_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "traces/capture/protocol/nccl_kernels.hpp"

namespace warpline::capture {

TracedProcess::TracedProcess(Channel channel, const Settings& settings, RunLog& run, Derivation* derivation)
    : channel_(std::move(channel)),
      settings_(settings),
      run_(run),
      derivation_(derivation),
      log_(run),
      memory_(channel_) {
  if (derivation_ != nullptr) code_.emplace(derivation_->listings, memory_, cubins_ / "");
  channel_.send(settings_);
  channel_.send(run.recording.stand_ins);
}

void TracedProcess::serve() {
  const std::optional<Report> report = channel_.receive<Report>();
  if (!report) return;
  // These take long and leave the log alone, so the other processes are served meanwhile.
  std::unique_lock lock(run_.mutex, std::defer_lock);
  if (!std::holds_alternative<LaunchRequest>(*report) && !std::holds_alternative<Cubin>(*report) &&
      !std::holds_alternative<Foresight>(*report))
    lock.lock();
  std::visit([this](const auto& message) { this->handle(message); }, *report);
}

void TracedProcess::handle(const Gpu& gpu) {
  constexpr std::uint32_t kNewestTried = 90;
  constexpr std::uint32_t kNewest = 121;
  if (derivation_ != nullptr && (gpu.sm_version < kOldestSmVersion || gpu.sm_version > kNewest)) {
    throw InputError(fmt::format("the {} is sm_{}, whose code capture cannot read; use a GPU of sm_{} to sm_{}",
                                 gpu.name, gpu.sm_version, kOldestSmVersion, kNewest));
  }
  Recording& recording = run_.recording;
  if (recording.sm_count == 0) {
    recording.gpu = gpu;
    if (derivation_ != nullptr && !recording.stand_ins.emulated && gpu.sm_version > kNewestTried)
      recording.note(
          fmt::format("capture has never been tried on a GPU of sm_{}, such as the {}", gpu.sm_version, gpu.name));
    recording.sm_count = settings_.sm_count != 0 ? settings_.sm_count : gpu.sm_count;
  } else if (gpu.name != recording.gpu.name) {
    recording.note(fmt::format("the program also used a {}, but the trace names only its first GPU", gpu.name));
  }
}

bool TracedProcess::has_absent_ranks(const traces::Collective& call) const {
  const auto membership = std::ranges::find(memberships_, call.communicator, &Membership::communicator);
  return membership != memberships_.end() &&
         !std::ranges::includes(run_.recording.stand_ins.running, membership->members);
}

void TracedProcess::handle(const Call& call) {
  if (const auto* collective = std::get_if<traces::Collective>(&call.command.what))
    has_absent_data_ = has_absent_data_ || has_absent_ranks(*collective);
  Entry entry{call.command};
  traces::Launch* launch = entry.launch();
  if (derivation_ == nullptr) correlations_.insert(call.correlation);
  if (launch == nullptr || derivation_ == nullptr) return log_.add(call, std::move(entry));

  Prepared prepared = std::exchange(prepared_, {});
  entry.kept_inputs = prepared.kept_inputs;
  if (!prepared.body) {
    entry.failure = std::move(prepared.failure);
    return log_.add(call, std::move(entry));
  }
  entry.follows_absent_data = has_absent_data_ && prepared.body->depends_on_data;
  launch->kernel = prepared.body->kernel;
  launch->buffers = std::move(prepared.body->buffers);
  log_.add(call, std::move(entry), prepared.body->allocations);
}

void TracedProcess::handle(const Stall& stall) { times_.stalls.push_back(stall); }

void TracedProcess::handle(const KernelRun& run) { times_.kernels.push_back(run); }

void TracedProcess::handle(const Note& note) {
  if (!note.only_in_range || log_.is_in_range()) run_.recording.note(note.text);
}

void TracedProcess::handle(const Offer& offer) {
  prepared_ = {};
  channel_.send(log_.wants_any(offer.names));
}

void TracedProcess::handle(const Cubin& cubin) {
  if (code_) code_->add(cubin);
}

void TracedProcess::handle(const Foresight& foresight) {
  if (code_) code_->disassemble_ahead(foresight);
}

void TracedProcess::handle(const LaunchRequest& request) {
  try {
    derive(request);
  } catch (const LaunchError& error) {
    prepared_.failure = error.what();
  }
  // The trace ends before a launch that an interrupt cut short.
  if (derivation_ != nullptr && derivation_->deriver.is_interrupted()) return channel_.close();
  channel_.send(Query(Resume{}));
}

void TracedProcess::derive(LaunchRequest request) {
  if (!code_ || derivation_->deriver.is_interrupted()) return;
  const bool fits_fewer_sms = request.kernel.grid.volume() <= std::uint64_t{settings_.sm_count} * request.blocks_per_sm;
  if (settings_.sm_count != 0 && (fits_fewer_sms || !request.kernel.cooperative)) request.sm_count = settings_.sm_count;
  const KernelInputs inputs = code_->inputs_for(std::move(request));
  if (!derivation_->kept) {
    prepared_.body = derivation_->deriver.derive(inputs, memory_);
    return;
  }
  const std::uint32_t number = ++derivation_->kept_launches;
  prepared_.kept_inputs = number;
  KeepingMemory keeping(*derivation_->kept, number, inputs, memory_, derivation_->keep_ahead);
  try {
    prepared_.body = derivation_->deriver.derive(inputs, keeping);
  } catch (const LaunchError& error) {
    prepared_.failure = error.what();
  }
  keeping.save();
}

std::optional<ProcessTimes> TracedProcess::finish() {
  channel_.close();
  const std::scoped_lock lock(run_.mutex);
  log_.close();
  std::vector<std::string> unseen;
  for (const KernelRun& run : times_.kernels) {
    if (!correlations_.contains(run.correlation) && !is_nccl_kernel(run.shape.name)) unseen.push_back(run.shape.name);
  }
  if (!unseen.empty()) {
    run_.recording.note(
        fmt::format("the trace lacks {} that no call of the host made, as when a kernel launches another",
                    describe_launches(unseen)));
  }
  const std::optional<std::uint32_t> number = log_.number();
  if (!number) return std::nullopt;
  if (!memberships_.empty()) run_.recording.running_ranks.push_back({*number, std::move(memberships_)});
  times_.process = *number;
  for (Stall& stall : times_.stalls) stall.thread = log_.number_of(stall.thread).value_or(~0U);
  return std::move(times_);
}

}  // namespace warpline::capture
