// The assignment step of k-means, of the class and the 216 MB of the MCM-GPU paper's Kmeans.
#include "support.cuh"

constexpr int kPoints = 6200 * 256;
constexpr int kFeatures = 34;
constexpr int kClusters = 3;

// Each cluster's pass reads the point's features again.
__global__ void assign(const float* features, const float* centres, int* nearest) {
  const int point = global_thread();
  float least = INFINITY;
  int best = 0;
#pragma unroll 1
  for (int cluster = 0; cluster < kClusters; ++cluster) {
    const float centre = centres[cluster];
    const float* own = features + point;
    asm volatile("" : "+l"(own));  // Or the compiler would keep the features in registers.
    float distance = 0;
    for (int feature = 0; feature < kFeatures; ++feature) {
      const float difference = centre - own[feature * kPoints];
      distance += difference * difference;
    }
    best = distance < least ? cluster : best;
    least = fminf(least, distance);
  }
  nearest[point] = best;
}

int main() {
  const DeviceArray<float> features(random_values<float>(size_t{kFeatures} * kPoints, 1));
  const DeviceArray<float> centres(std::vector<float>{-2, 0.5f, 3});
  const DeviceArray<int> nearest(kPoints);
  assign<<<kPoints / 256, 256>>>(features, centres, nearest);
  expect(nearest.read() == std::vector<int>(kPoints, 1), "every point is nearest to the middle");
}
