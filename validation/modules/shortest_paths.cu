// Rounds of Bellman-Ford on a random graph, of the class and the 37 MB of the MCM-GPU paper's SSSP.
#include "support.cuh"

constexpr int kNodes = 7 << 17;
constexpr int kDegree = 4;
constexpr int kRounds = 4;

__global__ void relax(const int* sources, const int* lengths, const int* before, int* after) {
  const int node = global_thread();
  int best = before[node];
  for (int edge = node * kDegree; edge < (node + 1) * kDegree; ++edge)
    best = min(best, before[sources[edge]] + lengths[edge]);
  after[node] = best;
}

int main() {
  const std::vector<int> sources = random_values<int>(kNodes * kDegree, 1, 0, kNodes - 1);
  const std::vector<int> lengths = random_values<int>(kNodes * kDegree, 2, 1, 100);
  std::vector<int> distances = random_values<int>(kNodes, 3, 0, 1e6);
  const DeviceArray<int> d_sources(sources), d_lengths(lengths), even(distances), odd(kNodes);
  for (int round = 0; round < kRounds; ++round) {
    relax<<<kNodes / 256, 256>>>(d_sources, d_lengths, round % 2 == 0 ? even : odd, round % 2 == 0 ? odd : even);
    const std::vector<int> before = distances;
    for (int edge = 0; edge < kNodes * kDegree; ++edge)
      distances[edge / kDegree] = std::min(distances[edge / kDegree], before[sources[edge]] + lengths[edge]);
  }
  expect(even.read() == distances, "the distances equal the CPU's");
}
