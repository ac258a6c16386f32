// Launches one kernel once, for scripts/guard-costs to count what that takes.
//
//   usage: costs KERNEL SAMPLE MEBIBYTES
//
// A sample of 0 means no guard. The kernel writes 64 Ki floats, in an
// allocation of that many MiB.

#include "timing.h"

#include <ckpt/gpu.hpp>

#include <string>

namespace {

constexpr unsigned Count = 1 << 16, BlockSize = 256, Side = 1 << 8;

struct Data {
  float *out;
  const float *in;
  const unsigned *to;
  unsigned count;
};

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void axpy(Data d) {
  if (unsigned i = thread(); i < d.count)
    d.out[i] += 0.5F * d.in[i];
}

__global__ void stridingAxpy(Data d) {
  for (unsigned i = thread(); i < d.count; i += blockDim.x * gridDim.x)
    d.out[i] += 0.5F * d.in[i];
}

__global__ void stencil(Data d) {
  unsigned i = thread(), row = i / Side, column = i % Side;
  if (row > 0 && row + 1 < Side && column > 0 && column + 1 < Side)
    d.out[i] = (d.in[i - Side] + d.in[i - 1] + d.in[i] + d.in[i + 1] +
                d.in[i + Side]) /
               5;
}

__global__ void scatter(Data d) {
  if (unsigned i = thread(); i < d.count)
    d.out[d.to[i]] = d.in[i];
}

__global__ void scatterAdd(Data d) {
  if (unsigned i = thread(); i < d.count)
    d.out[d.to[i]] += d.in[i];
}

__global__ void scatterAtomic(Data d) {
  if (unsigned i = thread(); i < d.count)
    atomicAdd(&d.out[d.to[i]], d.in[i]);
}

/// Each thread does 1,024 multiply-adds.
__global__ void compute(Data d) {
  float x = d.in[thread()];
  for (unsigned round = 0; round < d.count / 64; ++round)
    x = fmaf(x, 0.999F, 0.25F);
  d.out[thread()] = x;
}

struct Choice {
  const char *name;
  void (*kernel)(Data);
  unsigned blocks = Count / BlockSize;
};

} // namespace

int main(int argc, char **argv) {
  const Choice choices[] = {{"axpy", axpy},
                            {"stridingAxpy", stridingAxpy, 32},
                            {"stencil", stencil},
                            {"scatter", scatter},
                            {"scatterAdd", scatterAdd},
                            {"scatterAtomic", scatterAtomic},
                            {"compute", compute}};
  const Choice *chosen =
      std::find_if(std::begin(choices), std::end(choices), [&](Choice choice) {
        return argc == 4 && choice.name == std::string(argv[1]);
      });
  long mebibytes = argc == 4 ? std::strtol(argv[3], nullptr, 10) : 0;
  if (chosen == std::end(choices) || mebibytes < 1 || mebibytes > 1024)
    fail("usage: costs KERNEL SAMPLE MEBIBYTES");
  double sample = std::strtod(argv[2], nullptr);

  // The values are not affine, so that no backup can pack them.
  size_t floats = size_t(mebibytes) << 18;
  std::vector<float> values(floats);
  for (size_t i = 0; i < floats; ++i)
    values[i] = float(i * i % 1021);
  std::vector<unsigned> places(Count);
  for (size_t i = 0; i < Count; ++i)
    places[i] = i * 40507 % floats;
  DeviceBytes out(4 * floats), in(4 * Count), to(4 * Count);
  check(cudaMemcpy(out.data, values.data(), 4 * floats, cudaMemcpyDefault));
  check(cudaMemcpy(in.data, values.data(), 4 * Count, cudaMemcpyDefault));
  check(cudaMemcpy(to.data, places.data(), 4 * Count, cudaMemcpyDefault));
  Data data = {reinterpret_cast<float *>(out.data),
               reinterpret_cast<float *>(in.data),
               reinterpret_cast<unsigned *>(to.data), Count};

  // NOLINTNEXTLINE(bugprone-branch-clone): the linter sees no pragma.
  if (sample == 0) {
    chosen->kernel<<<chosen->blocks, BlockSize>>>(data);
  } else {
#pragma redundant sample(sample)
    chosen->kernel<<<chosen->blocks, BlockSize>>>(data);
  }
  check(cudaDeviceSynchronize());
  std::printf("%zu\n", size_t(ckpt::gpu::counters().backup_bytes));
}
