// Kernels whose data stays in pinned host memory, so that the host is its remote home. Each has memory of its own.
#include "../workloads/cuda/support.cuh"

constexpr int kThreads = 256;
constexpr int kCount = 1 << 20;
constexpr int kRowLength = 128;
constexpr int kSide = 1024;

/// Never freed, so that no two kernels' arrays share an address.
template <typename T>
T* pinned(const std::vector<T>& values) {
  T* data = nullptr;
  check(cudaMallocHost(&data, values.size() * sizeof(T)));
  std::copy(values.begin(), values.end(), data);
  return data;
}

__global__ void sum(const float4* values, float* total) {
  const float4 own = values[global_thread()];
  const float part = warp_sum(own.x + own.y + own.z + own.w);
  if (threadIdx.x % 32 == 0) atomicAdd(total, part);
}

__global__ void scale(const float* from, float* to) { to[global_thread()] = 2 * from[global_thread()]; }

__global__ void first_fields(const float* records, float* fields) {
  fields[global_thread()] = records[global_thread() * 16];
}

__global__ void gather_rows(const float* table, const int* rows, float* output) {
  output[global_thread()] = table[rows[blockIdx.x] * kRowLength + threadIdx.x];
}

__global__ void gather_words(const float* table, const int* places, float* output) {
  output[global_thread()] = table[places[global_thread()]];
}

/// Three blocks read each row.
__global__ void smooth_columns(const float* image, float* output) {
  const int i = global_thread() + kSide;
  output[i] = (image[i - kSide] + image[i] + image[i + kSide]) / 3;
}

__global__ void binary_search(const int* sorted, int count, const int* keys, int* places) {
  const int key = keys[global_thread()];
  int low = 0;
  for (int half = count / 2; half > 0; half /= 2) low += sorted[low + half] <= key ? half : 0;
  places[global_thread()] = low;
}

__global__ void follow_list(const int* next, int steps, int* last) {
  int node = 0;
  for (int step = 0; step < steps; ++step) node = next[node];
  *last = node;
}

int main() {
  const auto values = random_values<float>(kCount, 1);
  DeviceArray<float> output(kCount), input(values);
  const auto expect_output = [&](const char* what, auto wanted) {
    expect_range(output, kSide, 64, 1e-5, what, wanted);
  };

  output.clear();
  sum<<<kCount / 4 / kThreads, kThreads>>>(reinterpret_cast<const float4*>(pinned(values)), output);
  expect_near(output.at(0), kCount / 2.0, 1e-2, "the sum");

  scale<<<kCount / kThreads, kThreads>>>(pinned(values), output);
  expect_output("a scaled value", [&](int i) { return 2 * values[i]; });

  float* const written = pinned(values);
  scale<<<kCount / kThreads, kThreads>>>(input, written);
  check(cudaDeviceSynchronize());
  expect_near(written[7], 2 * values[7], 1e-6, "a value written to the host");

  float* const both = pinned(values);
  scale<<<kCount / 2 / kThreads, kThreads>>>(both, both + kCount / 2);
  check(cudaDeviceSynchronize());
  expect_near(both[kCount / 2], 2 * values[0], 1e-6, "a value copied within the host");

  first_fields<<<kCount / 16 / kThreads, kThreads>>>(pinned(values), output);
  expect_output("a field", [&](int i) { return values[i * 16]; });

  const auto rows = random_values<int>(2048, 2, 0, kCount / kRowLength);
  gather_rows<<<2048, kRowLength>>>(pinned(values), DeviceArray<int>(rows), output);
  expect_output("a gathered row", [&](int i) { return values[rows[i / kRowLength] * kRowLength + i % kRowLength]; });

  const auto places = random_values<int>(16384, 3, 0, kCount);
  gather_words<<<16384 / kThreads, kThreads>>>(pinned(values), DeviceArray<int>(places), output);
  expect_output("a gathered word", [&](int i) { return values[places[i]]; });

  smooth_columns<<<(kCount / 2 - 2 * kSide) / kThreads, kThreads>>>(pinned(values), output);
  expect_output("a pixel", [&](int i) { return (values[i - kSide] + values[i] + values[i + kSide]) / 3; });

  std::vector<int> numbers(kCount);
  for (int i = 0; i < kCount; ++i) numbers[i] = i;
  DeviceArray<int> found(1024);
  binary_search<<<1024 / kThreads, kThreads>>>(pinned(numbers), kCount, DeviceArray<int>(places), found);
  expect(found.at(5) == places[5], "the search finds its key");

  constexpr int kLeap = 4099, kSteps = 64;
  for (int i = 0; i < kCount; ++i) numbers[i] = (i + kLeap) % kCount;
  follow_list<<<1, 1>>>(pinned(numbers), kSteps, found);
  expect(found.at(0) == kLeap * kSteps, "the list ends where it should");
}
