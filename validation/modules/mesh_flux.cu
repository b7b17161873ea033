// A finite-volume solver on an unstructured mesh, of the class and the 25 MB of the MCM-GPU paper's CFD.
#include "support.cuh"

constexpr int kRow = 640;
constexpr int kCells = 512 * kRow;
constexpr int kFields = 5;
constexpr int kFaces = 4;

__global__ void find_fluxes(const int* neighbours, const float* areas, const float* fields, float* fluxes) {
  const int cell = global_thread();
  float sums[kFields] = {};
  for (int face = 0; face < kFaces; ++face) {
    const int other = neighbours[face * kCells + cell];
    for (int field = 0; field < kFields; ++field)
      sums[field] += areas[face * kCells + cell] * (fields[field * kCells + other] - fields[field * kCells + cell]);
  }
  for (int field = 0; field < kFields; ++field) fluxes[field * kCells + cell] = sums[field];
}

__global__ void advance(const float* fluxes, float* fields) {
  for (int i = global_thread(); i < kFields * kCells; i += kCells) fields[i] += 0.1f * fluxes[i];
}

int main() {
  // As after a renumbering: two neighbours lie close by, and two in the fronts before and behind.
  Random random(1);
  std::vector<int> neighbours;
  for (const int distance : {-1, 1, -kRow, kRow}) {
    for (int cell = 0; cell < kCells; ++cell)
      neighbours.push_back((cell + kCells + distance + random.below(std::abs(distance) / 4 + 8)) % kCells);
  }
  const DeviceArray<int> d_neighbours(neighbours);
  const DeviceArray<float> areas(random_values<float>(kFaces * kCells, 2));
  const DeviceArray<float> fields(std::vector<float>(kFields * kCells, 3));
  const DeviceArray<float> fluxes(kFields * kCells);
  for (int step = 0; step < 4; ++step) {
    find_fluxes<<<kCells / 128, 128>>>(d_neighbours, areas, fields, fluxes);
    advance<<<kCells / 128, 128>>>(fluxes, fields);
  }
  expect_near(fields.at(kCells), 3, 1e-6, "a uniform field");
}
