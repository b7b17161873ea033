// A stream, of the class of the MCM-GPU paper's Stream. Its 192 MB are a sixteenth of the paper's, and 12 times L2.
#include "support.cuh"

constexpr int kLength = 8 << 20;

__global__ void triad(const double* x, const double* y, double* z) {
  z[global_thread()] = x[global_thread()] + 3 * y[global_thread()];
}

int main() {
  const DeviceArray<double> x(std::vector<double>(kLength, 1)), y(std::vector<double>(kLength, 2)), z(kLength);
  triad<<<kLength / 256, 256>>>(x, y, z);
  triad<<<kLength / 256, 256>>>(z, y, x);
  expect_near(x.at(kLength - 1), 13, 0, "the last sum");
}
