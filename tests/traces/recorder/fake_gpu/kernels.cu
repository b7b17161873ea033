// The kernels of the test program. All take the same arguments and run with one thread. fake_launches.cpp does the
// work of `add` on the host.

__constant__ int rounds = 1;
__device__ int table[64];

extern "C" __global__ void add(int* out, const int* /*in*/, int n) { *out += n; }

/// Stores `*in` words, so its trace shows what it read.
extern "C" __global__ void repeat(volatile int* out, const int* in, int /*n*/) {
  const int count = *in * FACTOR;
  for (int i = 0; i < count; ++i) out[i] = i;
}

__device__ __noinline__ int sum_of_table(int count) { return count == 0 ? 0 : table[count] + sum_of_table(count - 1); }

/// Stores as many words as a recursive function says.
extern "C" __global__ void repeat_calling(volatile int* out, const int* /*in*/, int n) {
  const int count = sum_of_table(n) + table[0];
  for (int i = 0; i < count; ++i) out[i] = i;
}

/// Stores as many words as two variables of the module say.
extern "C" __global__ void repeat_variables(volatile int* out, const int* /*in*/, int n) {
  const int count = rounds + table[n];
  for (int i = 0; i < count; ++i) out[i] = i;
}

/// Stores `n` words where a table of pointers says.
extern "C" __global__ void repeat_indirect(volatile int* const* table, const int* /*in*/, int n) {
  for (int i = 0; i < n; ++i) table[i % 2][i] = i;
}

/// Stores a word in each place from `begin` up to `end`, so its trace depends on how far apart the two are.
extern "C" __global__ void repeat_between(volatile int* begin, const int* end, int /*n*/) {
#pragma unroll 1
  for (; begin < end; begin += 64) *begin = 0;
}
