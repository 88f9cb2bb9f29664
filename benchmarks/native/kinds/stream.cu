// Read, write and copy in many variants. The arrays' lengths are powers of two, and hold what ours hold.
#include <algorithm>

#include "../timing.cuh"

namespace {

enum Operation { READ, WRITE, COPY };
enum Policy { PAST_L1, STREAMING, PREFETCHING, THROUGH_L1 };
constexpr unsigned FACTOR = 0x9E3779B1, SLOTS = 256, MEMSET_BYTE = 0x5A;

struct Job {
  const char *from;
  char *to;
  unsigned count, spacing, passes, seed, *sums;
};

// Volatile, so that a pass which repeats the last is not dropped. A strided load takes one word.
template <bool wide, Policy policy> __device__ uint4 load(const char *at) {
  uint4 v = {0, 0, 0, 0};
#define LOAD(how)                                                                                                   \
  if (wide)                                                                                                         \
    asm volatile("ld.global" how ".v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(at)); \
  else                                                                                                              \
    asm volatile("ld.global" how ".u32 %0, [%1];" : "=r"(v.x) : "l"(at))
  if (policy == PAST_L1) { LOAD(".cg"); }
  if (policy == STREAMING) { LOAD(".cs"); }
  if (policy == THROUGH_L1) { LOAD(".ca"); }
#if __CUDA_ARCH__ >= 800
  if (policy == PREFETCHING) { LOAD(".nc.L1::no_allocate.L2::256B"); }
#else
  if (policy == PREFETCHING) { LOAD(".nc"); }
#endif
  return v;
}

template <Operation operation, bool wide, int unroll, Policy policy>
__device__ unsigned touch(const Job &job, unsigned first, unsigned step) {
  const size_t spacing = wide ? 16 : job.spacing;
  uint4 values[unroll] = {};
  unsigned sum = 0;
#pragma unroll
  for (int k = 0; k < unroll; k++) {
    unsigned i = first + k * step, word = 4 * i * FACTOR + job.seed;
    if (operation == WRITE) values[k] = {word, word + FACTOR, word + 2 * FACTOR, word + 3 * FACTOR};
    else if (i < job.count) values[k] = load<wide, policy>(job.from + i * spacing);
  }
#pragma unroll
  for (int k = 0; k < unroll; k++) {
    unsigned i = first + k * step;
    if (operation == READ) sum += values[k].x + values[k].y + values[k].z + values[k].w;
    else if (i < job.count && policy == STREAMING) __stcs((uint4 *)job.to + i, values[k]);
    else if (i < job.count) ((uint4 *)job.to)[i] = values[k];
  }
  return sum;
}

__device__ void report(const Job &job, unsigned sum) {
  for (int distance = 16; distance; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(job.sums + blockIdx.x % SLOTS * 8, sum);
}

// A block for each tile of each pass, in the order in which the card hands them out.
template <Operation operation, bool wide, int unroll, Policy policy> __global__ void tiled(Job job) {
  unsigned sum = touch<operation, wide, unroll, policy>(job, blockIdx.x * blockDim.x * unroll + threadIdx.x, blockDim.x);
  if (operation == READ) report(job, sum);
}

// As many blocks as run at once, each striding through the whole array.
template <Operation operation, bool wide, int unroll, Policy policy>
__global__ void __launch_bounds__(1024) persistent(Job job) {
  unsigned sum = 0, step = gridDim.x * blockDim.x;
  for (unsigned pass = 0; pass < job.passes; pass++)
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < job.count; i += unroll * step)
      sum += touch<operation, wide, unroll, policy>(job, i, step);
  if (operation == READ) report(job, sum);
}

// An array too small to share out: each block makes whole passes by itself, past L1.
template <int unroll> __global__ void __launch_bounds__(1024) whole_passes(Job job) {
  unsigned sum = 0;
  for (unsigned pass = blockIdx.x; pass < job.passes; pass += gridDim.x)
    for (unsigned i = threadIdx.x; i < job.count; i += unroll * blockDim.x)
      sum += touch<READ, true, unroll, PAST_L1>(job, i, blockDim.x);
  report(job, sum);
}

// The same in one loop with no bounds to check, which is up to 30% faster. A tile must fit the array.
template <int unroll> __global__ void __launch_bounds__(1024, 1) whole_passes_unchecked(Job job) {
  const unsigned tile = unroll * blockDim.x, passes = (job.passes - blockIdx.x + gridDim.x - 1) / gridDim.x;
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned done = 0; done < passes * job.count; done += tile) {
    const unsigned first = (done & (job.count - 1)) + threadIdx.x;
    uint4 values[unroll];
#pragma unroll
    for (int k = 0; k < unroll; k++) values[k] = load<true, PAST_L1>(job.from + 16 * (size_t)(first + k * blockDim.x));
#pragma unroll
    for (int k = 0; k < unroll; k++) sum += values[k].x + values[k].y + values[k].z + values[k].w;
  }
  report(job, sum);
}

// Every block reads the whole array, from L1 or from its own copy in shared memory.
template <bool shared, int unroll> __global__ void on_chip(Job job) {
  extern __shared__ uint4 copy[];
  if (shared)
    for (unsigned i = threadIdx.x; i < job.count; i += blockDim.x) copy[i] = ((const uint4 *)job.from)[i];
  __syncthreads();
  unsigned sum = 0, tile = unroll * blockDim.x, turns = job.passes / gridDim.x * (job.count / tile);
  for (unsigned turn = 0; turn < turns; turn++) {
    unsigned first = (turn * tile & (job.count - 1)) + threadIdx.x;
#pragma unroll
    for (int k = 0; k < unroll; k++) {
      unsigned i = first + k * blockDim.x;
      uint4 v = shared ? copy[i] : load<true, THROUGH_L1>(job.from + 16 * (size_t)i);
      sum += v.x + v.y + v.z + v.w;
    }
  }
  report(job, sum);
}

__global__ void fill(unsigned *words, size_t count, unsigned seed) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < count) words[i] = i * FACTOR + seed;
}

__global__ void find_wrong(const unsigned *words, size_t count, unsigned factor, unsigned seed, unsigned *wrong) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < count && words[i] != (unsigned)i * factor + seed) *wrong = 1;
}

struct Variant {
  void (*kernel)(Job);  // None for the runtime's own cudaMemset or cudaMemcpy.
  unsigned threads, unroll, blocks_on_each;  // The last is zero for a block a tile.
};

template <Operation operation, bool wide, int unroll, Policy policy> void add_shapes(std::vector<Variant> &all) {
  for (unsigned threads : {128, 256, 512}) all.push_back({tiled<operation, wide, unroll, policy>, threads, unroll, 0});

  if constexpr (unroll >= 4)
    for (unsigned blocks : {1, 2}) all.push_back({persistent<operation, wide, unroll, policy>, 1024, unroll, blocks});
}

// A load that may stay in L1 has no place in a contest about L2.
template <Operation operation, bool wide> std::vector<Variant> variants(bool beyond_caches) {
  std::vector<Variant> all;
  constexpr int least = operation == READ ? 4 : 1;
  if (operation != READ) all.push_back({});
  add_shapes<operation, wide, least, PAST_L1>(all);
  add_shapes<operation, wide, 2 * least, PAST_L1>(all);
  add_shapes<operation, wide, 4 * least, PAST_L1>(all);
  if (!beyond_caches) return all;
  add_shapes<operation, wide, least, STREAMING>(all);
  if (operation != WRITE) add_shapes<operation, wide, least, PREFETCHING>(all);
  return all;
}

template <bool shared> std::vector<Variant> on_chip_variants() {
  return {{on_chip<shared, 4>, 256, 4, 4}, {on_chip<shared, 4>, 256, 4, 8}, {on_chip<shared, 8>, 128, 8, 4},
          {on_chip<shared, 2>, 512, 2, 2}, {on_chip<shared, 1>, 1024, 1, 1}};
}

}  // namespace

// `place` counts through shared memory, L1, L2 and memory. Writes seconds for a launch of `passes` over the
// array, and into `answer` the sum of all words read and whether any word stored is wrong. Returns 0 past the
// last variant.
extern "C" int stream(int operation, int place, size_t size, int stride, unsigned passes, unsigned seed, size_t number,
                      unsigned *answer, int calls, double *seconds) {
  auto all = place == 0           ? on_chip_variants<true>()
                   : place == 1         ? on_chip_variants<false>()
                   : operation == WRITE ? variants<WRITE, true>(place == 3)
                   : operation == COPY  ? variants<COPY, true>(place == 3)
                   : stride == 1        ? variants<READ, true>(place == 3)
                                        : variants<READ, false>(place == 3);
  if (place == 2 && operation == READ && stride == 1 && size <= 1 << 20) {
    for (unsigned threads : {256, 512, 1024}) {
      all.push_back({whole_passes<4>, threads, 4, 2048 / threads});
      all.push_back({whole_passes<8>, threads, 8, 1024 / threads});
    }
    if (size >= 128 << 10) {
      all.push_back({whole_passes_unchecked<4>, 1024, 4, 2});
      all.push_back({whole_passes_unchecked<8>, 1024, 8, 1});
    }
  }
  int device, multiprocessors, l2;
  CHECK(cudaGetDevice(&device));
  CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  CHECK(cudaDeviceGetAttribute(&l2, cudaDevAttrL2CacheSize, device));
  // Blocks that must wait for a place would make all their passes later, so only part of the array would be in use at
  // a time. That part may fit in L2 where the whole does not.
  auto must_wait = [](const Variant &each) {
    int at_once = 0;
    if (each.blocks_on_each) CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&at_once, each.kernel, each.threads, 0));
    return (unsigned)at_once < each.blocks_on_each;
  };
  if (place == 2 && size > (size_t)l2) all.erase(std::remove_if(all.begin(), all.end(), must_wait), all.end());
  if (number >= all.size()) return 0;
  const Variant variant = all[number];

  const size_t span = operation == COPY ? size / 2 : size, words = span / 4;
  const unsigned spacing = stride == 1 ? 16 : 4 * stride, count = span / spacing;
  Buffer array(size), sums(SLOTS * 32), wrong(4);
  const Job job = {array.as<char>(), array.as<char>() + size - span, count, spacing, passes, seed, sums.as<unsigned>()};
  if (operation != WRITE) fill<<<(words + 255) / 256, 256>>>(array.as<unsigned>(), words, seed);

  auto launch = [&] {
    if (variant.kernel) {
      dim3 grid = variant.blocks_on_each ? dim3(multiprocessors * variant.blocks_on_each)
                                         : dim3(count / (variant.threads * variant.unroll), passes);
      variant.kernel<<<grid, variant.threads, place == 0 ? size : 0>>>(job);
      return;
    }
    for (unsigned pass = 0; pass < passes; pass++)
      CHECK(operation == WRITE ? cudaMemsetAsync(job.to, MEMSET_BYTE, span)
                               : cudaMemcpyAsync(job.to, job.from, span, cudaMemcpyDeviceToDevice));
  };
  launch();
  unsigned slots[SLOTS * 8];
  sums.read(slots, sizeof slots);
  answer[0] = 0;
  for (unsigned slot : slots) answer[0] += slot;
  burst(launch, calls, seconds);

  const bool is_memset = operation == WRITE && !variant.kernel;
  find_wrong<<<(words + 255) / 256, 256>>>((unsigned *)job.to, words, is_memset ? 0 : FACTOR,
                                           is_memset ? MEMSET_BYTE * 0x01010101 : seed, wrong.as<unsigned>());
  wrong.read(answer + 1, 4);
  return 1;
}
