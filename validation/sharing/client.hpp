// Runs a tenant on a real GPU at the pace that a scenario gives it. client.py mirrors these types.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <cstdint>
#include <functional>

/// In memory that all clients of an experiment share.
struct Meeting {
  std::int64_t clients;
  std::int64_t finite_clients;
  std::atomic<std::int64_t> arrived;
  std::atomic<std::int64_t> finished;
};

struct Client {
  Meeting* meeting;
  cudaStream_t stream;
  std::int64_t steps;   ///< Queued in each repetition before the wait that ends it.
  std::int64_t repeat;  ///< The most repetitions.
  std::int64_t period_ns;
  std::int64_t pause_ns;
  bool endless;
  bool lock_step;
  std::int64_t done;
  std::int64_t* times_ns;  ///< The arrival and the end of each repetition.
};

/// Warms up, waits for the other clients and runs the repetitions. The last one that warms up lies in the NVTX range
/// "repetition", for a capture.
void repeat(Client& client, const std::function<void()>& step);

extern "C" {
/// Fills `contexts` with green contexts of so many SMs each, which share none, and `sms` with what they got.
void make_green_contexts(int count, int* sms, void** contexts);
/// Makes the green context current, or without one the device's own, and gives the client a stream in it.
void enter_context(void* green_context, Client* client);
void run_cuda_tenant(const char* name, bool by_graph, Client* client);
void run_python_tenant(void (*step)(), Client* client);
}
