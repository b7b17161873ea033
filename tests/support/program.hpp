#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/temp_dir.hpp"

namespace warpline::testing {

struct ProgramResult {
  int exit_code = 0;  ///< 128 plus the signal, if one ended the program.
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& stream, const ProgramResult& result) {
    return stream << "exit code " << result.exit_code << "\nstdout:\n" << result.out << "\nstderr:\n" << result.err;
  }
};

/// A child process whose output is collected. It is killed if the test ends first.
class Program {
 public:
  /// `words` are the program and its arguments. It runs in `folder`, or else in an empty one.
  explicit Program(std::vector<std::string> words, const std::filesystem::path& folder = {}) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (output_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (output_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addchdir_np(&actions, (folder.empty() ? output_.path() : folder).c_str());
    const int error = posix_spawnp(&id_, arguments.front(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot start " + words.front());
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  pid_t id() const { return id_; }
  std::string err_so_far() const { return read_file(output_ / "err"); }

  /// Sends Ctrl-C as soon as the program handles it.
  void interrupt_when_handled() const {
    constexpr std::string_view kHandled = "SigCgt:";
    for (;; usleep(2000)) {
      const std::string status = read_file("/proc/" + std::to_string(id_) + "/status");
      const std::uint64_t signals = std::stoull(status.substr(status.find(kHandled) + kHandled.size()), nullptr, 16);
      if ((signals >> (SIGINT - 1) & 1) != 0 || status.find("(zombie)") != std::string::npos) break;
    }
    kill(id_, SIGINT);
  }

  ProgramResult wait() {
    int status = 0;
    waitpid(id_, &status, 0);
    id_ = 0;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(output_ / "out"), err_so_far()};
  }

 private:
  TempDir output_;
  pid_t id_ = 0;
};

}  // namespace warpline::testing
