// Jobs of several GPUs, which the tests capture on stand-ins. Usage: capture_jobs JOB RANKS processes|visible|threads
//
// With `processes` it starts one for each rank, as torchrun does. `visible` also hides the other ranks' GPUs from each,
// as a script under mpirun may. With `threads` one process drives them all.

#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/traces/recorder/fake_gpu/job.hpp"

namespace {

/// Launches a kernel that stores `*count` words.
void store_count(const JobRank& own, const int* count, const char* cubin = WARPLINE_CUBIN_1) {
  CUmodule module = nullptr;
  CUfunction repeat = nullptr;
  cuModuleLoad(&module, cubin);
  cuModuleGetFunction(&repeat, module, "repeat");
  int* out = device_words(256).data();
  int unused = 1;
  std::array<void*, 3> arguments{&out, &count, &unused};
  cuLaunchKernel(repeat, 1, 1, 1, 1, 1, 1, 0, own.stream, arguments.data(), nullptr);
}

/// Adds up the ranks' numbers, counted from 1, and stores so many words.
void sum(const JobRank& own) {
  int* number = device_words(1).data();
  *number = own.rank + 1;
  store_count(own, number);
  ncclAllReduce(number, number, 1, kNcclInt, 0, own.world, own.stream);
  store_count(own, number);
}

/// Each context's first module has other code under the same name, which stores twice as much on odd ranks.
void own_modules(const JobRank& own) {
  int* number = device_words(1).data();
  *number = 1;
  store_count(own, number, own.rank % 2 == 0 ? WARPLINE_CUBIN_1 : WARPLINE_CUBIN_2);
}

void sum_in_graph(const JobRank& own) {
  int* number = device_words(1).data();
  *number = 1;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  cuStreamBeginCapture(own.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  ncclAllReduce(number, number, 1, kNcclInt, 0, own.world, own.stream);
  store_count(own, number);
  cuStreamEndCapture(own.stream, &graph);
  cuGraphInstantiate(&executable, graph, 0);
  for (int launch = 0; launch < 2; ++launch) cuGraphLaunch(executable, own.stream);
  REQUIRE(*number == own.ranks * own.ranks);
}

/// Two stages of a pipeline, each of which is tensor parallel.
void stages(const JobRank& own) {
  const int width = own.ranks / 2;
  ncclComm* pipeline = nullptr;
  ncclComm* tensor = nullptr;
  if (ncclCommSplit(own.world, own.rank % width, own.rank / width, &pipeline, nullptr) != 0) return;
  ncclCommSplit(own.world, own.rank / width, own.rank % width, &tensor, nullptr);
  int* number = device_words(1).data();
  *number = 3;
  if (own.rank >= width) ncclRecv(number, 1, kNcclInt, 0, pipeline, own.stream);
  ncclAllReduce(number, number, 1, kNcclInt, 0, tensor, own.stream);
  if (own.rank < width) ncclSend(number, 1, kNcclInt, 1, pipeline, own.stream);
  store_count(own, number);
}

/// Tells each rank how many words it will get, as a mixture of experts does, and then sends them.
void route(const JobRank& own) {
  const std::span<int> sent = device_words(own.ranks);
  const std::span<int> received = device_words(own.ranks);
  for (int peer = 0; peer < own.ranks; ++peer) sent[peer] = 1 + peer * peer;
  ncclAlltoAll(sent.data(), received.data(), 1, kNcclInt, own.world, own.stream);
  ncclGroupStart();
  for (int peer = 0; peer < own.ranks; ++peer) {
    ncclSend(device_words(sent[peer]).data(), sent[peer], kNcclInt, peer, own.world, own.stream);
    ncclRecv(device_words(received[peer]).data(), received[peer], kNcclInt, peer, own.world, own.stream);
  }
  ncclGroupEnd();
}

void disagree(const JobRank& own) {
  int* words = device_words(8).data();
  ncclAllReduce(words, words, 1 + own.rank, kNcclInt, 0, own.world, own.stream);
}

/// The others wait for the first, which is away for a while.
void straggle(const JobRank& own) {
  sum(own);
  if (own.rank == 0) std::this_thread::sleep_for(std::chrono::seconds(1));
  sum(own);
}

void run_rank(const std::string& job, JobRank own) {
  cuStreamCreate(&own.stream, CU_STREAM_NON_BLOCKING);
  if (job == "random") return random_job(own, static_cast<unsigned>(own.ranks));
  const std::map<std::string, void (*)(const JobRank&)> jobs{
      {"sum", sum},           {"sum_in_graph", sum_in_graph}, {"stages", stages},          {"route", route},
      {"disagree", disagree}, {"straggle", straggle},         {"own_modules", own_modules}};
  jobs.at(job)(own);
}

/// Through the runtime.
void run_process(const std::string& job, int rank, int ranks, bool sees_all) {
  int count = 0;
  int device = -1;
  REQUIRE(cudaGetDeviceCount(&count) == cudaSuccess && count == (sees_all ? ranks : 1));
  REQUIRE(cudaSetDevice(count) == cudaErrorInvalidDevice && cudaGetLastError() == cudaErrorInvalidDevice);
  REQUIRE(cudaSetDevice(rank % count) == cudaSuccess && cudaGetLastError() == cudaSuccess);
  REQUIRE(cudaGetDevice(&device) == cudaSuccess && device == rank % count);
  JobRank own{rank, ranks};
  REQUIRE(ncclCommInitRank(&own.world, ranks, {{'i', 'd'}}, rank) == 0);
  run_rank(job, own);
}

/// Through the driver.
void run_threads(const std::string& job, int ranks) {
  std::vector<ncclComm*> communicators(ranks);
  int count = 0;
  REQUIRE(ncclCommInitAll(communicators.data(), ranks, nullptr) == 0);
  REQUIRE(cuDeviceGetCount(&count) == CUDA_SUCCESS && count == ranks);
  std::vector<std::jthread> threads(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads[rank] = std::jthread([&, rank] {
      CUdevice device = 0;
      CUcontext context = nullptr;
      REQUIRE(cuDeviceGet(&device, rank) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS);
      cuCtxSetCurrent(context);
      REQUIRE(cuCtxGetDevice(&device) == CUDA_SUCCESS && device == rank);
      run_rank(job, {rank, ranks, communicators[rank]});
    });
  }
}

int launch_processes(char** words, int ranks, bool sees_all) {
  for (int rank = 0; rank < ranks; ++rank) {
    if (fork() != 0) continue;
    setenv("RANK", std::to_string(rank).c_str(), 1);
    if (!sees_all) setenv("CUDA_VISIBLE_DEVICES", std::to_string(rank).c_str(), 1);
    execv(words[0], words);
  }
  int worst = 0;
  for (int status = 0; wait(&status) > 0;) worst = std::max(worst, status);
  return worst == 0 ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  REQUIRE(count == 4);
  const int ranks = std::stoi(words[2]);
  const std::string launcher = words[3];
  const char* rank = std::getenv("RANK");
  if (launcher != "threads" && rank == nullptr) return launch_processes(words, ranks, launcher == "processes");
  launcher == "threads" ? run_threads(words[1], ranks)
                        : run_process(words[1], std::stoi(rank), ranks, launcher == "processes");
}
