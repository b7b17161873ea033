// One thread's chain of atomics on one word, for each of many lines. An atomic goes to its line's home slice, so the
// kernels fall into two groups: those whose line lives in their SM's own partition of L2, and the others.
#include "../workloads/cuda/support.cuh"

constexpr int kLines = 64;
constexpr int kPitch = 4099 * 32;
constexpr int kSteps = 256;

__global__ void count_up(int* counter, int* last) {
  int value = 0;
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) value = atomicExch(counter, value + 1);
  *last = value;
}

int main() {
  DeviceArray<int> counters(kLines * kPitch), last(1);
  counters.clear();
  for (int line = 0; line < kLines; ++line) count_up<<<1, 1>>>(counters + line * kPitch, last);
  expect(last.at(0) == kSteps / 2, "each exchange returns the value of the one before");
}
