// Runs each random kernel plain and guarded, in several shapes: with no fault,
// with one, and with a fault in every execution.
#pragma once
#include "planted.h"

using U = unsigned;
using L = unsigned long long;

constexpr U Cells = 4, MaxThreads = 256, Size = Cells * MaxThreads;

struct Record {
  U first;
  unsigned char pair[2][2];
  U last;
};

struct Arrays {
  U words[Size], scattered[Size], bins[16], marks[MaxThreads];
  unsigned char bytes[Size];
  unsigned short shorts[Size];
  L longs[Size];
  uint4 vectors[Size];
  Record records[MaxThreads];
};

static __device__ U variable;

using Kernel = void(Bug, U, const U *, const U *, U *, U *, U *, U *,
                    unsigned char *, unsigned short *, L *, uint4 *, Record *);
inline std::vector<std::pair<const char *, Kernel *>> kernels;

#define CELL(k) ((k) % Cells * MaxThreads + owner)
#define ROW(k) (owner * Cells + (k) % Cells)
/// Takes over the cells, and a value, of another thread of the block.
#define MEET(distance, value)                                                  \
  passed[local] = value;                                                       \
  __syncthreads();                                                             \
  owner = id - local + (local + (distance)) % threads;                         \
  carried += passed[(local + 1) % threads];                                    \
  __syncthreads();

#define KERNEL(name, ...)                                                      \
  __global__ void name(Bug bug, U n, const U *in, const U *to, U *words,       \
                       U *scattered, U *bins, U *marks, unsigned char *bytes,  \
                       unsigned short *shorts, L *longs, uint4 *vectors,       \
                       Record *records) {                                      \
    __shared__ U passed[MaxThreads];                                           \
    U threads = blockDim.x * blockDim.y * blockDim.z;                          \
    U local =                                                                  \
        threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);   \
    U id =                                                                     \
        local + threads * (blockIdx.x +                                        \
                           gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)); \
    U owner = id ^ bug.inIndex(id), carried = id ^ bug.inValue(id);            \
    __VA_ARGS__                                                                \
    marks[id] = carried ^ bug.inValue(id) << 8;                                \
  }                                                                            \
  static bool has##name = (kernels.emplace_back(#name, name), true);

inline void launch(Kernel *kernel, dim3 grid, dim3 block, U n, const U *in,
                   const U *to, Arrays *a, bool isGuarded,
                   cudaStream_t stream) {
#define LAUNCH                                                                 \
  kernel<<<grid, block, 0, stream>>>({}, n, in, to, a->words, a->scattered,    \
                                     a->bins, a->marks, a->bytes, a->shorts,   \
                                     a->longs, a->vectors, a->records)
  if (!isGuarded)
    return LAUNCH;
#pragma redundant retries(1)
  LAUNCH;
}

// NOLINTNEXTLINE(misc-definitions-in-headers): a generated file has no other.
int main() {
  std::vector<U> start(sizeof(Arrays) / sizeof(U)), order(Size);
  for (U i = 0; i < start.size(); ++i)
    start[i] = i * i * 2654435761U;
  for (U i = 0; i < Size; ++i)
    order[i] = i * 389 % Size;
  Buffer<U> in(after(2)), to(order);
  const dim3 shapes[][2] = {{3, 64}, {{2, 2}, {7, 5}}, {{1, 2, 2}, {4, 2, 6}}};
  U launches = 0, wrong = 0;
  seen();
  for (auto named : kernels)
    for (const dim3 *shape : shapes) {
      U n = 1 + launches % 5, replays = launches % 2;
      auto result = [&](bool isGuarded, std::vector<Bug> planted) {
        Buffer<U> memory(start);
        U value = 5;
        CUDA(cudaMemcpyToSymbol(variable, &value, sizeof value));
        CUDA(cudaDeviceSynchronize());
        bugs = std::move(planted);
        run(replays, [&](cudaStream_t stream) {
          launch(named.second, shape[0], shape[1], n, in.data, to.data,
                 reinterpret_cast<Arrays *>(memory.data), isGuarded, stream);
        });
        std::vector<U> all = memory.read();
        CUDA(cudaMemcpyFromSymbol(&all.emplace_back(), variable, sizeof value));
        return all;
      };
      auto expect = [&](bool holds, const char *what) {
        wrong += !holds;
        if (!holds)
          printf("%s, launch %u: %s\n", named.first, launches, what);
      };
      std::vector<U> plain = result(false, {}), before = start;
      before.push_back(5);
      expect(result(true, {}) == plain, "the guard changes the result");
      expect(seen().isClean(), "a false alarm");
      expect(result(true, {{}, {70, 1, 3}}) == plain, "a fault remains");
      expect(seen().faults.size() == 1, "a fault is not reported");
      std::vector<Bug> always;
      for (U i = 0; i < 8; ++i)
        always.push_back({70, 1U << i, i});
      expect(result(true, always) == before, "a rollback is not exact");
      expect(seen().status == Status::no_majority, "a guard does not fail");
      ++launches;
    }
  printf("%u launches, %u wrong\n", launches, wrong);
  return wrong != 0;
}
