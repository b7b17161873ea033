// The tenants that are plain CUDA. Their results do not matter, so nothing reads them.
#include <functional>
#include <memory>
#include <string>

#include "../workloads/cuda/support.cuh"
#include "client.hpp"

namespace {

constexpr int kThreads = 256;
constexpr int kChainLength = 200;
constexpr int kStreams = 3;
constexpr int kKernelsPerStream = 4;

/// Four chains of multiply-adds in each thread.
__global__ void polynomials(int degree, double x, double* results) {
  double a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 16
  for (int i = 0; i < degree; ++i) {
    a = a * x + 1;
    b = b * x + 1;
    c = c * x + 1;
    d = d * x + 1;
  }
  if (threadIdx.x == 0) results[blockIdx.x] = a + b + c + d;
}

__global__ void triad(const float4* a, const float4* b, float4* c) {
  const float4 x = a[global_thread()], y = b[global_thread()];
  c[global_thread()] = {x.x + 3 * y.x, x.y + 3 * y.y, x.z + 3 * y.z, x.w + 3 * y.w};
}

__global__ void decay(float4* values) {
  const float4 x = values[global_thread()];
  values[global_thread()] = {x.x / 2, x.y / 2, x.z / 2, x.w / 2};
}

/// Each block reads a few chunks of the table, and so does a block on some other SM.
__global__ void reread(const float4* table, int chunks, float* sums) {
  float sum = 0;
#pragma unroll 4
  for (int i = 0; i < 16; ++i) {
    const float4 x = table[(blockIdx.x * 16 + i) % chunks * kThreads + threadIdx.x];
    sum += x.x + x.y + x.z + x.w;
  }
  if (sum != 0) sums[blockIdx.x] = sum;
}

/// Each warp reads rows of 128 bytes, and needs one to find the next.
__global__ void follow_rows(const int* rows, int count, int* ends) {
  int row = global_thread() / 32 * 67;
  for (int i = 0; i < 24; ++i) row = (row + 100'003 + rows[row * 32 + threadIdx.x % 32]) % count;
  if (threadIdx.x == 0) ends[blockIdx.x] = row;
}

using Launches = std::function<void(cudaStream_t)>;

template <typename T>
std::shared_ptr<DeviceArray<T>> zeros(int count) {
  auto array = std::make_shared<DeviceArray<T>>(count);
  array->clear();
  return array;
}

/// Two kernels of two waves each, bound by FP64.
Launches compute() {
  constexpr int kBlocks = 2112;
  return [results = zeros<double>(kBlocks)](cudaStream_t stream) {
    for (int i = 0; i < 2; ++i) polynomials<<<kBlocks, kThreads, 0, stream>>>(128, 0.5, *results);
  };
}

/// Two kernels that each stream 72 MiB, with no array in common.
Launches memory() {
  constexpr int kCount = 1536 * 1024;
  return [arrays = zeros<float4>(6 * kCount)](cudaStream_t stream) {
    for (float4* first : {arrays->data(), arrays->data() + 3 * kCount})
      triad<<<kCount / kThreads, kThreads, 0, stream>>>(first, first + kCount, first + 2 * kCount);
  };
}

/// A copy of 32 MiB within the GPU.
Launches device_copy() {
  constexpr int kBytes = 32 << 20;
  return [bytes = zeros<char>(2 * kBytes)](cudaStream_t stream) {
    check(cudaMemcpyAsync(bytes->data(), bytes->data() + kBytes, kBytes, cudaMemcpyDeviceToDevice, stream));
  };
}

/// A memset of 96 MiB.
Launches fill() {
  constexpr int kBytes = 96 << 20;
  return
      [bytes = zeros<char>(kBytes)](cudaStream_t stream) { check(cudaMemsetAsync(bytes->data(), 0, kBytes, stream)); };
}

/// A kernel that reads 8 MiB sixteen times, bound by L2.
Launches resident() {
  constexpr int kChunks = 2048;
  return [table = zeros<float4>(kChunks * kThreads), sums = zeros<float>(kChunks)](cudaStream_t stream) {
    reread<<<kChunks, kThreads, 0, stream>>>(*table, kChunks, *sums);
  };
}

/// A kernel of one block for each SM that reads scattered rows, bound by latency.
Launches gather() {
  constexpr int kRows = 2 << 20;
  constexpr int kBlocks = 132;
  return [rows = zeros<int>(kRows * 32), ends = zeros<int>(kBlocks)](cudaStream_t stream) {
    follow_rows<<<kBlocks, kThreads, 0, stream>>>(*rows, kRows, *ends);
  };
}

/// A copy of 4 MiB from pinned memory, and a kernel that uses it.
Launches upload() {
  constexpr int kCount = 256 * 1024;
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kCount * sizeof(float4)));
  return [host = std::shared_ptr<void>(pinned, cudaFreeHost), values = zeros<float4>(kCount)](cudaStream_t stream) {
    check(cudaMemcpyAsync(values->data(), host.get(), kCount * sizeof(float4), cudaMemcpyHostToDevice, stream));
    decay<<<kCount / kThreads, kThreads, 0, stream>>>(*values);
  };
}

Launches chain(int length, int blocks) {
  return [=, values = zeros<float4>(blocks * kThreads)](cudaStream_t stream) {
    for (int i = 0; i < length; ++i) decay<<<blocks, kThreads, 0, stream>>>(*values);
  };
}

/// Long kernels of eight warps, which could all run side by side.
Launches three_streams(bool stream_by_stream) {
  std::vector<cudaStream_t> others(kStreams - 1);
  for (cudaStream_t& stream : others) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return [=, results = zeros<double>(8)](cudaStream_t own) {
    for (int i = 0; i < kStreams * kKernelsPerStream; ++i) {
      const int stream = stream_by_stream ? i / kKernelsPerStream : i % kStreams;
      polynomials<<<8, 32, 0, stream == 0 ? own : others[stream - 1]>>>(16384, 0.5, *results);
    }
    for (cudaStream_t stream : others) check(cudaStreamSynchronize(stream));
  };
}

Launches launches_of(const std::string& name) {
  if (name == "compute") return compute();
  if (name == "memory") return memory();
  if (name == "device-copy") return device_copy();
  if (name == "fill") return fill();
  if (name == "resident") return resident();
  if (name == "gather") return gather();
  if (name == "upload") return upload();
  if (name == "chain-small") return chain(kChainLength, 1);
  if (name == "chain-medium") return chain(kChainLength, 1024);
  if (name == "chain-large") return chain(kChainLength, 4096);
  if (name == "rank") return chain(10, 256);
  if (name == "streams-in-turn") return three_streams(false);
  expect(name == "stream-by-stream", "there is such a tenant");
  return three_streams(true);
}

Launches as_graph(const Launches& launches, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  launches(stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  // The launches own the memory.
  return [executable, launches](cudaStream_t into) { check(cudaGraphLaunch(executable, into)); };
}

}  // namespace

void run_cuda_tenant(const char* name, bool by_graph, Client* client) {
  Launches launches = launches_of(name);
  if (by_graph) launches = as_graph(launches, client->stream);
  check(cudaDeviceSynchronize());
  repeat(*client, [&] { launches(client->stream); });
}
