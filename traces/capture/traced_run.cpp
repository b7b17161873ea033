#include "traces/capture/traced_run.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <cstdlib>
#include <cstring>

#include "sim/text.hpp"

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

/// Puts the NCCL shim before whatever the user preloads, which may be NCCL itself.
void preload_nccl_shim(const std::filesystem::path& shim, std::map<std::string, std::string>& environment) {
  const auto prepend = [&](const char* variable, const std::string& first) {
    const char* rest = std::getenv(variable);
    environment[variable] = rest != nullptr && *rest != '\0' ? first + ":" + rest : first;
  };
  // LD_PRELOAD has no way to quote a space.
  const bool has_space = shim.string().find(' ') != std::string::npos;
  if (has_space) prepend("LD_LIBRARY_PATH", shim.parent_path());
  prepend("LD_PRELOAD", has_space ? shim.filename() : shim);
  // AddressSanitizer would refuse to start behind a preloaded library.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace

TracedRun::TracedRun(const Options& options, const Settings& settings, Output output, Derivation* derivation)
    : settings_(settings), derivation_(derivation), log_(options.range), listener_(listen_at(scratch_ / "socket")) {
  const std::string recorder = std::filesystem::absolute(options.recorder);
  Invocation invocation{options.program,
                        {{"CUDA_INJECTION64_PATH", recorder},
                         {"NVTX_INJECTION64_PATH", recorder},
                         {kSocketVariable, scratch_ / "socket"}}};
  preload_nccl_shim(std::filesystem::absolute(options.nccl_shim), invocation.environment);
  if (output == Output::kHidden) {
    invocation.input = repeatable_input();
    invocation.output = "/dev/null";
    invocation.errors = scratch_ / "errors";
  }
  program_.emplace(std::move(invocation));
}

bool TracedRun::serve_once(int timeout_ms) {
  std::vector<pollfd> waiting;
  for (const TracedProcess& process : processes_) waiting.push_back({process.descriptor(), POLLIN});
  waiting.push_back({listener_.get(), POLLIN});
  const int ready = poll(waiting.data(), waiting.size(), timeout_ms);
  if (ready <= 0) return ready < 0;

  auto slot = waiting.begin();
  for (auto next = processes_.begin(); next != processes_.end(); ++slot) {
    const auto process = next++;
    if (slot->revents != 0) process->serve();
    if (!process->is_connected()) finish(process);
  }
  if (slot->revents != 0) {
    FileDescriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket.is_open()) processes_.emplace_back(Channel(std::move(socket)), settings_, log_, derivation_);
    if (!processes_.empty() && !processes_.back().is_connected()) finish(std::prev(processes_.end()));
  }
  return true;
}

void TracedRun::finish(std::list<TracedProcess>::iterator process) {
  if (std::optional<ProcessTimes> times = process->finish()) times_.push_back(std::move(*times));
  processes_.erase(process);
}

Recording TracedRun::record(const Console& console) {
  constexpr int kPollMilliseconds = 20;
  while (!console.interrupted) {
    const bool over = processes_.empty() && program_ && program_->has_ended();
    if (!serve_once(over ? 0 : kPollMilliseconds) && over) break;
  }
  listener_ = FileDescriptor();
  // After an interrupt, reports of calls that had finished may still be on their way. No new ones are taken.
  for (TracedProcess& process : processes_) {
    if (shutdown(process.descriptor(), SHUT_RD) != 0) continue;
    while (process.is_connected()) process.serve();
  }
  while (!processes_.empty()) finish(processes_.begin());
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
