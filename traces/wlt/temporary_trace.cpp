#include "traces/wlt/temporary_trace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "sim/error.hpp"

namespace warpline::traces {
namespace {

FileDescriptor open_nameless_file(const std::filesystem::path& folder) {
  std::string name = (folder / "warpline-XXXXXX").string();
  FileDescriptor file(::mkostemp(name.data(), O_CLOEXEC));
  if (!file.is_open()) {
    throw InputError({.file = folder.string()},
                     fmt::format("cannot create a temporary file: {}; set TMPDIR to a writable folder",
                                 std::generic_category().message(errno)),
                     InputError::Kind::kUnwritable);
  }
  ::unlink(name.c_str());
  return file;
}

TraceReader written_to(FileDescriptor file, const std::string& place, const std::string& name,
                       const std::function<void(TraceWriter&)>& write) {
  TraceWriter writer(AtomicFile(FileDescriptor(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)), place));
  write(writer);
  return {std::move(file), name};
}

}  // namespace

TraceReader temporary_trace(const std::string& name, const std::function<void(TraceWriter&)>& write) {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing here changes the environment.
  const std::filesystem::path folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  return written_to(open_nameless_file(folder), "a temporary file in " + folder.string(), name, write);
}

TraceReader trace_in_memory(const std::string& name, const std::function<void(TraceWriter&)>& write) {
  return written_to(FileDescriptor(::memfd_create("trace", MFD_CLOEXEC)), "a file in memory", name, write);
}

}  // namespace warpline::traces
