#pragma once

#include <cuda.h>

#include <deque>
#include <mutex>
#include <vector>

#include "traces/capture/inputs/listings.hpp"
#include "traces/emulator/gpu/memory.hpp"
#include "traces/emulator/gpu/streams.hpp"
#include "traces/emulator/gpu/textures.hpp"
#include "traces/recorder/capture_link.hpp"

namespace warpline::emulator {

/// The GPUs of this process, as `warpline capture` described them.
class Machine {
 public:
  /// The driver's functions carry no state, so there is one for each process. It connects on first use.
  static Machine& instance();

  int device_count() const { return static_cast<int>(primary_.size()); }
  CUcontext primary_context(CUdevice device);
  int attribute(CUdevice_attribute which, CUdevice device) const;

  /// The calling thread's. The last is current, and may be null.
  static std::vector<CUcontext>& context_stack();
  static CUctx_st& context();
  /// Resolves the default streams.
  CUstream_st& stream(CUstream handle);
  CUstream create_stream(unsigned flags, int priority);
  void destroy_stream(CUstream handle);

  /// Runs `work` in its turn in the stream, once `awaited` is done.
  Completion enqueue(CUstream_st& stream, std::function<void()> work, const Completion& awaited = {});
  void synchronise(CUctx_st& context);
  /// At the program's end, so that a kernel's fault is not lost. It waits for no other rank.
  void finish_kernels();

  recorder::CaptureLink link;
  const capture::EmulatedGpu gpu;
  capture::Listings listings{1};
  AddressSpace memory{gpu.memory};
  Textures textures;
  std::atomic<unsigned> running_kernels = 0;
  /// Guards the streams of contexts, events and captures. Nothing waits while it holds this.
  std::recursive_mutex mutex;

 private:
  Machine();

  std::deque<CUctx_st> primary_;
};

inline Machine& machine() { return Machine::instance(); }

}  // namespace warpline::emulator
