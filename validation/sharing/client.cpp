#include "client.hpp"

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kWarmUpRepetitions = 60;

template <class Status>
void require(Status status, const char* what) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s failed with error %d\n", what, static_cast<int>(status));
  std::_Exit(EXIT_FAILURE);
}

std::int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// Clients spin, because waking a thread takes longer than their kernels.
std::int64_t wait_until(std::int64_t time_ns) {
  while (now_ns() < time_ns) {
  }
  return time_ns;
}

void meet(Meeting& meeting, std::int64_t round) {
  ++meeting.arrived;
  while (meeting.arrived < (round + 1) * meeting.clients) {
  }
}

}  // namespace

void repeat(Client& client, const std::function<void()>& step) {
  const auto run_once = [&] {
    for (std::int64_t i = 0; i < client.steps; ++i) step();
    require(cudaStreamSynchronize(client.stream), "a repetition");
  };
  for (int i = 1; i <= kWarmUpRepetitions; ++i) {
    nvtxRangePushA(i == kWarmUpRepetitions ? "repetition" : "warm-up");
    run_once();
    nvtxRangePop();
  }

  Meeting& meeting = *client.meeting;
  meet(meeting, 0);
  const std::int64_t start = now_ns();
  for (; client.done < client.repeat; ++client.done) {
    if (client.lock_step) meet(meeting, client.done + 1);
    const std::int64_t arrival =
        wait_until(client.period_ns != 0 ? start + (client.done + 1) * client.period_ns : now_ns() + client.pause_ns);
    run_once();
    if (client.endless && meeting.finished == meeting.finite_clients) return;
    client.times_ns[2 * client.done] = arrival;
    client.times_ns[2 * client.done + 1] = now_ns();
  }
  if (!client.endless) ++meeting.finished;
}

// A split cannot be split again, so the second of two contexts gets all that the first leaves.
void make_green_contexts(int count, int* sms, void** contexts) {
  require(cudaSetDevice(0), "cudaSetDevice");
  CUdevResource rest{};
  require(cuDeviceGetDevResource(0, &rest, CU_DEV_RESOURCE_TYPE_SM), "cuDeviceGetDevResource");
  for (int i = 0; i < count; ++i) {
    CUdevResource own = rest;
    if (i + 1 < count || (i == 0 && static_cast<unsigned>(sms[i]) < rest.sm.smCount)) {
      const CUdevResource whole = rest;
      unsigned groups = 1;
      require(cuDevSmResourceSplitByCount(&own, &groups, &whole, &rest, 0, sms[i]), "cuDevSmResourceSplitByCount");
    }
    sms[i] = static_cast<int>(own.sm.smCount);
    CUdevResourceDesc description = nullptr;
    CUgreenCtx context = nullptr;
    require(cuDevResourceGenerateDesc(&description, &own, 1), "cuDevResourceGenerateDesc");
    require(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM), "cuGreenCtxCreate");
    contexts[i] = context;
  }
}

void enter_context(void* green_context, Client* client) {
  require(cudaSetDevice(0), "cudaSetDevice");
  if (green_context != nullptr) {
    CUcontext context = nullptr;
    require(cuCtxFromGreenCtx(&context, static_cast<CUgreenCtx>(green_context)), "cuCtxFromGreenCtx");
    require(cuCtxSetCurrent(context), "cuCtxSetCurrent");
  }
  require(cudaStreamCreateWithFlags(&client->stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
}

void run_python_tenant(void (*step)(), Client* client) { repeat(*client, step); }
