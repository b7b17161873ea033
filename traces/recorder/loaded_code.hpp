#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "traces/recorder/capture_link.hpp"

namespace warpline::recorder {

/// Knows which cubin a kernel's code is in. CUPTI shows each cubin as it is loaded but not the module that it becomes,
/// so the two are tied together by the call in which the load happened. Names alone would not do: every variant that
/// Triton compiles of a kernel has the same one.
class LoadedCode {
 public:
  struct Function {
    CUfunction handle = nullptr;
    CUmodule module = nullptr;
  };

  void add_cubin(std::uint32_t id, std::string image);
  void remove_cubin(std::uint32_t id);

  /// This thread begins a call that may load a module.
  static void expect_load();
  static bool has_loaded();
  /// What this thread has loaded since `expect_load` is the code of `module`.
  void attribute_load(CUmodule module);

  /// The function that `kernel`, a CUfunction or a CUkernel, stands for in the current context. It is loaded if it was
  /// not yet. Its handle is null if there is none.
  Function resolve(CUfunction kernel);

  /// The cubins that `kernel` of `module` may be in: those tied to the module, or else to none, or else any that has
  /// such a kernel. It sends those that the capture has not seen.
  std::vector<std::uint32_t> share_cubins(CUmodule module, const std::string& kernel, CaptureLink& link);

 private:
  struct Image {
    std::string bytes;
    bool is_sent = false;
    unsigned loads = 0;  ///< A library's cubin keeps its number in every context that loads it.
    std::set<CUmodule> modules;
  };

  Function load(CUfunction kernel);

  std::mutex mutex_;
  std::map<std::uint32_t, Image> cubins_;
  std::map<std::pair<CUcontext, CUfunction>, Function> functions_;
};

}  // namespace warpline::recorder
