// Anisotropic diffusion of an image in tiles of 16 by 16, of the class and the 96 MB of the MCM-GPU paper's Srad.
#include "support.cuh"

constexpr int kSide = 2048;
constexpr int kPixels = kSide * kSide;

__device__ int pixel_at(int dx, int dy) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + dx;
  const int y = blockIdx.y * blockDim.y + threadIdx.y + dy;
  return (y & (kSide - 1)) * kSide + (x & (kSide - 1));
}

__global__ void find_slopes(const float* image, float* slopes, float* conductances) {
  const int own = pixel_at(0, 0);
  const int others[] = {pixel_at(-1, 0), pixel_at(0, -1), pixel_at(1, 0), pixel_at(0, 1)};
  float squares = 0;
  for (int side = 0; side < 4; ++side) {
    const float slope = image[others[side]] - image[own];
    slopes[side * kPixels + own] = slope;
    squares += slope * slope;
  }
  conductances[own] = __expf(-squares);
}

__global__ void diffuse(const float* slopes, const float* conductances, float* image) {
  const int own = pixel_at(0, 0);
  image[own] += 0.2f * (conductances[own] * (slopes[own] + slopes[kPixels + own]) +
                        conductances[pixel_at(1, 0)] * slopes[2 * kPixels + own] +
                        conductances[pixel_at(0, 1)] * slopes[3 * kPixels + own]);
}

int main() {
  const DeviceArray<float> image(std::vector<float>(kPixels, 3)), slopes(4 * kPixels), conductances(kPixels);
  const dim3 grid(kSide / 16, kSide / 16), tile(16, 16);
  for (int step = 0; step < 2; ++step) {
    find_slopes<<<grid, tile>>>(image, slopes, conductances);
    diffuse<<<grid, tile>>>(slopes, conductances, image);
  }
  expect_near(image.at(kSide), 3, 1e-6, "a uniform image");
}
