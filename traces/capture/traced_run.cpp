#include "traces/capture/traced_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "sim/text.hpp"
#include "traces/preload/hooks.hpp"

namespace warpline::capture {
namespace {

FileDescriptor listen_at(const std::filesystem::path& path) {
  FileDescriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const std::optional<sockaddr_un> address = local_address(path);
  if (!address || bind(listener.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw InputError(fmt::format("cannot create the socket {}: {}; set TMPDIR to a local folder", path.string(),
                                 std::strerror(errno)));
  }
  return listener;
}

/// A later run reads a redirected file again from its start, and never waits for the keyboard.
std::filesystem::path repeatable_input() {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::read_symlink("/proc/self/fd/0", error);
  return !error && std::filesystem::is_regular_file(file, error) ? file : "/dev/null";
}

using Environment = std::map<std::string, std::string>;

void prepend(Environment& environment, const char* variable, const std::string& first) {
  const char* inherited = std::getenv(variable);
  const std::string& rest = environment.try_emplace(variable, inherited != nullptr ? inherited : "").first->second;
  environment[variable] = rest.empty() ? first : first + ":" + rest;
}

/// Puts the library before whatever the user preloads, which may be NCCL itself.
void preload_library(const std::filesystem::path& library, Environment& environment) {
  // LD_PRELOAD has no way to quote a space.
  const bool has_space = library.string().find(' ') != std::string::npos;
  if (has_space) prepend(environment, "LD_LIBRARY_PATH", library.parent_path());
  prepend(environment, "LD_PRELOAD", has_space ? library.filename() : library);
  // AddressSanitizer would refuse to start behind a preloaded library.
  prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

void show_stand_ins(const StandIns& stand_ins, Environment& environment) {
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string real_gpus = chosen != nullptr ? chosen : "0";
  environment[preload::kRealGpuVariable] = real_gpus.substr(0, real_gpus.find(','));
  environment[preload::kGpusVariable] = std::to_string(stand_ins.gpus);
  const RankGroup all = RankMesh{{stand_ins.gpus}}.groups_through(0).front();
  environment["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(all, ","));
  if (!stand_ins.running.empty())
    environment[preload::kRanksVariable] = fmt::format(",{},", fmt::join(stand_ins.running, ","));
  // Streams that share one of the driver's queues would wait for each other's collectives. But each queue slows the
  // start of a context, so a user may go down to the driver's default.
  const char* queues = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  if (queues == nullptr || std::strtol(queues, nullptr, 10) < 8) environment["CUDA_DEVICE_MAX_CONNECTIONS"] = "32";
  // XLA would take three quarters of the one GPU for each stand-in.
  environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false";
}

}  // namespace

TracedRun::TracedRun(const Options& options, const Settings& settings, Output output, Derivation* derivation)
    : settings_(settings), derivation_(derivation), log_(options.range), listener_(listen_at(scratch_ / "socket")) {
  const std::string recorder = std::filesystem::absolute(options.recorder);
  Invocation invocation{options.program,
                        {{"CUDA_INJECTION64_PATH", recorder},
                         {"NVTX_INJECTION64_PATH", recorder},
                         {kSocketVariable, scratch_ / "socket"}}};
  invocation.environment.insert(options.environment.begin(), options.environment.end());
  preload_library(std::filesystem::absolute(options.preload), invocation.environment);
  StandIns& stand_ins = log_.recording.stand_ins = options.stand_ins;
  if (stand_ins.gpus != 0) {
    stand_ins.mailbox = scratch_ / "mailbox";
    std::filesystem::create_directory(stand_ins.mailbox);
    show_stand_ins(stand_ins, invocation.environment);
  }
  if (stand_ins.emulated)
    prepend(invocation.environment, "LD_LIBRARY_PATH", std::filesystem::absolute(options.emulator).parent_path());
  if (output == Output::kHidden) {
    invocation.input = repeatable_input();
    invocation.output = "/dev/null";
    invocation.errors = scratch_ / "errors";
  }
  program_.emplace(std::move(invocation));
}

bool TracedRun::accept_process(int timeout_ms) {
  pollfd waiting{listener_.get(), POLLIN};
  const int ready = poll(&waiting, 1, timeout_ms);
  if (ready <= 0) return ready < 0;
  FileDescriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket.is_open()) return true;
  ++connected_;
  Connection& connection = connections_.emplace_back();
  connection.socket = FileDescriptor(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  connection.server = std::jthread([this, &connection, own = std::move(socket)]() mutable {
    serve(std::move(own));
    shutdown(connection.socket.get(), SHUT_RDWR);
    --connected_;
  });
  return true;
}

void TracedRun::serve(FileDescriptor socket) {
  try {
    TracedProcess process(Channel(std::move(socket)), settings_, log_, derivation_);
    while (process.is_connected()) process.serve();
    std::optional<ProcessTimes> times = process.finish();
    const std::scoped_lock lock(log_.mutex);
    if (times) times_.push_back(std::move(*times));
  } catch (const std::exception&) {
    const std::scoped_lock lock(log_.mutex);
    if (!failure_) failure_ = std::current_exception();
  }
}

void TracedRun::hang_up() {
  listener_ = FileDescriptor();
  for (const Connection& connection : connections_) shutdown(connection.socket.get(), SHUT_RD);
  connections_.clear();
}

Recording TracedRun::record(const Console& console) {
  constexpr int kPollMilliseconds = 20;
  const auto has_failed = [this] {
    const std::scoped_lock lock(log_.mutex);
    return failure_ != nullptr;
  };
  while (!console.interrupted && !has_failed()) {
    const bool over = connected_ == 0 && program_ && program_->has_ended();
    if (!accept_process(over ? 0 : kPollMilliseconds) && over) break;
  }
  hang_up();
  if (failure_) {
    if (program_) program_->send_signal(SIGTERM);
    std::error_code ignored;
    std::filesystem::remove_all(scratch_ / "mailbox", ignored);  // Its loss ends the ranks' waits for each other.
    std::rethrow_exception(failure_);
  }
  Recording recording = std::move(log_).finish();
  if (settings_.pass != Pass::kDerive) resolve_times(recording, std::move(times_));
  return recording;
}

ExitStatus TracedRun::wait(const Console& console) {
  if (!program_) return {};
  if (console.interrupted) program_->pass_on_interrupt();
  return program_->wait();
}

std::string TracedRun::last_error() const {
  const std::string text = try_read_file(scratch_ / "errors").value_or("");
  const std::string_view lines = trim(text);
  return std::string(lines.substr(lines.rfind('\n') + 1));
}

}  // namespace warpline::capture
