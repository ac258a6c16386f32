// Runs each generated kernel in many shapes, and checks what it wrote against
// its footprint. Built with --ckpt-census, it checks the uniformity analysis
// too.
#pragma once
#include "check.h"
#include "gpu-ckpt/guard/footprint.h"
#include "gpu-ckpt/guard/registry.h"

#include <cstdio>
#include <cstring>

using U = unsigned;
using Kernel = void(char *, const U *, U, U, U);

constexpr long Size = 1 << 14;

/// The output's pointer is in its middle, so a negative index is in range too.
#define STORE(index)                                                           \
  if (long at = (index); at >= -Size / 2 && at < Size / 2)                     \
  out[at] = 1

#define KERNEL(name, ...)                                                      \
  __global__ void name(char *out, const U *in, U a, U b, U n) {                \
    U x = blockIdx.x * blockDim.x + threadIdx.x, carried = 0;                  \
    U y = blockIdx.y * blockDim.y + threadIdx.y;                               \
    U z = blockIdx.z * blockDim.z + threadIdx.z;                               \
    U threads = blockDim.x * gridDim.x;                                        \
    __VA_ARGS__                                                                \
  }                                                                            \
  static const bool name##IsListed = kernels().emplace_back(name, #name).first;

static __device__ __attribute__((noinline)) U called(U value) {
  for (U i = 0; i < value % 4; ++i)
    value += threadIdx.x;
  return value;
}

static std::vector<std::pair<Kernel *, const char *>> &kernels() {
  static std::vector<std::pair<Kernel *, const char *>> all;
  return all;
}

static unsigned launches, narrowed, withMustWrites, wrong;

static void check(Kernel *kernel, const char *name, char *memory, U *in,
                  dim3 grid, dim3 block, U a, U b, U n) {
  using namespace ckpt::gpu::detail;
  char *out = memory + Size / 2;
  void *arguments[] = {&out, &in, &a, &b, &n};
  ckpt::gpu::abi::Launch launch = {};
  std::memcpy(launch.grid, &grid, sizeof grid);
  std::memcpy(launch.block, &block, sizeof block);
  launch.arguments = arguments;
  launch.kernel = findKernel(reinterpret_cast<void *>(kernel));
  Footprint footprint = footprintOf(launch);

  std::memset(memory, 0, Size);
  CHECK(cudaLaunchKernel(kernel, grid, block, arguments) == cudaSuccess);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  Spans written;
  for (char *at = memory;
       (at = static_cast<char *>(std::memchr(at, 1, memory + Size - at))); ++at)
    written.push_back(Span::at(at, 1));

  bool isKnown = footprint.writes.anywhereFrom.empty();
  ++launches;
  narrowed += isKnown && bytesIn(footprint.writes.spans) < Size / 2;
  withMustWrites += !footprint.mustWrite.empty();
  bool isOutside = isKnown && !without(written, footprint.writes.spans).empty();
  if (isOutside || !without(footprint.mustWrite, written).empty()) {
    ++wrong;
    std::printf("%s<<<{%u, %u, %u}, {%u, %u, %u}>>>(%u, %u, %u): %s\n", name,
                grid.x, grid.y, grid.z, block.x, block.y, block.z, a, b, n,
                isOutside ? "a write is outside" : "a must-write is missing");
  }
}

// NOLINTNEXTLINE(misc-definitions-in-headers): one file includes this.
int main() {
  char *memory = nullptr;
  U *in = nullptr;
  cudaMallocManaged(&memory, Size);
  cudaMallocManaged(&in, 64 * sizeof(U));
  for (U i = 0; i < 64; ++i)
    in[i] = i * i * 37 % 101;
  const dim3 shapes[][2] = {
      {3, 32}, {1, 64}, {{2, 2}, {7, 5}}, {{1, 1, 2}, {32, 2, 1}}};
  const U scalars[][3] = {{0, 3, 70},        {250, 7, 13},
                          {0U - 9, 21, 150}, {0x7ffffffd, 5, 40},
                          {17, 0, 0},        {0U - 2, 0U - 3, 1}};
  for (auto [kernel, name] : kernels())
    for (auto [grid, block] : shapes)
      for (auto [a, b, n] : scalars)
        check(kernel, name, memory, in, grid, block, a, b, n);
  std::printf("%u launches: %u narrowed, %u with must-writes, %u wrong\n",
              launches, narrowed, withMustWrites, wrong);
  // An analysis that claimed nothing would never be wrong.
  return wrong || narrowed < launches / 4 || withMustWrites < launches / 8;
}
