// What kernels can do on the host executor.
// REQUIRES: cuda
// RUN: for flags in -O0 "-O2 -g"; do %cuda $flags %s -o %t && %t | FileCheck %s || exit; done
#include "Inputs/managed.h"

#include <cooperative_groups.h>
#include <math.h>

struct Scale {
  char tag;
  double factor;
  int *out;
};

__device__ __noinline__ int flatIndex() {
  int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  int thread =
      threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  return block * blockDim.x * blockDim.y * blockDim.z + thread;
}

static __global__ void throughCall(Scale scale, bool negate) {
  scale.factor += 1;
  scale.out[flatIndex()] += flatIndex() * scale.factor * (negate ? -1 : 1);
}

namespace {
template <int Step> __global__ void inLoops(int *out, int count) {
  int x = blockIdx.x * blockDim.x + threadIdx.x,
      y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z, i = x + 38 * (y + 6 * z);
  if (i < count)
    out[i] += Step * i;
}
} // namespace

static void grids() {
  constexpr int Count = 38 * 6 * 8;
  int *out = managed<int>(Count);
  throughCall<<<dim3(2, 3, 4), dim3(19, 2, 2)>>>({'a', 2.0, out}, true);
  inLoops<5><<<dim3(2, 3, 4), dim3(19, 2, 2)>>>(out, Count - 3);
  CUDA(cudaDeviceSynchronize());
  for (int i = 0; i < Count; ++i)
    CHECK(out[i] == (i < Count - 3 ? 2 : -3) * i);
}

__global__ void reverseAndSum(int *__restrict__ values, int *sums) {
  __shared__ int reversed[256];
  extern __shared__ int partial[];
  int *mine = values + blockIdx.x * 256;
  reversed[255 - threadIdx.x] = partial[threadIdx.x] = mine[threadIdx.x];
  int odd = __syncthreads_count(threadIdx.x % 2);
  int votes = __syncthreads_or(threadIdx.x == 7) +
              2 * __syncthreads_and(threadIdx.x != 7);
  mine[threadIdx.x] = reversed[threadIdx.x];
  for (unsigned half = 128; half > 0; half /= 2) {
    if (threadIdx.x >= half)
      return;
    partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  sums[blockIdx.x] = partial[0] + odd + votes;
}

static void sharedMemory() {
  int *values = managed<int>(20 * 256), *sums = managed<int>(20);
  for (int i = 0; i < 20 * 256; ++i)
    values[i] = i;
  reverseAndSum<<<20, 256, 256 * sizeof(int)>>>(values, sums);
  CUDA(cudaDeviceSynchronize());
  for (int block = 0; block < 20; ++block)
    CHECK(values[block * 256] == block * 256 + 255 &&
          sums[block] == block * 65536 + 255 * 128 + 128 + 1);
}

__global__ void warps(int *failures) {
  auto expect = [&](bool holds) { atomicAdd(failures, !holds); };
  int lane = threadIdx.x % 32, size = threadIdx.x < 64 ? 32 : 8;
  unsigned all = size == 32 ? ~0U : 0xff;
  expect(__shfl_sync(all, lane, 3, 4) == lane / 4 * 4 + 3);
  expect(__shfl_up_sync(all, lane * 0.5, 2) ==
         (lane < 2 ? lane : lane - 2) * 0.5);
  expect(__shfl_down_sync(all, float(lane), 3, 8) ==
         (lane % 8 < 5 ? lane + 3 : lane));
  expect(__shfl_xor_sync(all, lane, 5) == (lane ^ 5));
  expect(__ballot_sync(all, lane % 2) == (0xaaaaaaaa & all));
  expect(__any_sync(all, lane == 1) && !__all_sync(all, lane != 1) &&
         !__uni_sync(all, lane));
  expect(__match_any_sync(all, lane / 4) == 0xfU << lane / 4 * 4);
  expect(__reduce_add_sync(all, lane) == size * (size - 1) / 2U);
  expect(__reduce_min_sync(all, lane + 1) == 1);
  if (lane < 3)
    expect(__activemask() == 7 && __shfl_sync(7, lane, 2) == 2);
  __syncwarp(all);
}

/// Only the leader sets `first`, and the last lanes' sums need a warp in step.
__global__ void idioms(int *results) {
  __shared__ int cells[64];
  cells[threadIdx.x] = 1;
  cooperative_groups::this_thread_block().sync();
  volatile int *sums = cells;
  for (unsigned half = 32; threadIdx.x < 32 && half > 0; half /= 2)
    sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + half];

  int first;
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
  if (threadIdx.x % 32 == 0)
    first = atomicAdd(&results[0], 32);
  if (__shfl_sync(~0U, first, 0) == 0 && threadIdx.x % 32 == 0)
    results[1] = cells[0];
}

__device__ unsigned wrapped = 1;
__device__ double total;
__constant__ float weights[4] = {1, 1, 1, 1};

__global__ void variables(int *most) {
  atomicAdd(&total, weights[threadIdx.x % 4]);
  atomicInc(&wrapped, 9);
  atomicMax(most, blockIdx.x);
  atomicAdd_system(most + 1, 1);
  __threadfence();
}

static void atomicsAndVariables() {
  int *most = managed<int>(2);
  const float later[] = {2, 3};
  CUDA(cudaMemcpyToSymbol(weights, later, sizeof later, 2 * sizeof(float)));
  variables<<<1001, 64>>>(most);
  double sum;
  unsigned count;
  CUDA(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  CUDA(cudaMemcpyFromSymbol(&count, wrapped, sizeof count));
  CHECK(sum == 1001 * 16 * 7 && count == 5 && most[0] == 1000 &&
        most[1] == 64064);
}

__host__ __device__ __noinline__ double formula(double x, float y) {
  return sin(x) + exp(x) * sqrt(x) + powf(y, 3) + fmaxf(y, 1) + erff(y) +
         floor(x);
}

__device__ int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

__global__ void maths(double *results, double x, int n) {
  results[0] = formula(x, x);
  results[1] = rsqrtf(n) + __popc(n + 3) + __clz(n) + min(n, 2) +
               __float2int_rn(x) + (__float2int_rz(1e20f * n) - 2147483647) +
               factorial(n);
  // CHECK: 4 1.50 text|   -4|5000000000|x|%
  printf("%d %.2f %s|%*d|%lld|%c|%%\n", n, x, "text", 5, -n, 5000000000LL, 'x');
}

int main() {
  grids();
  sharedMemory();
  atomicsAndVariables();

  int *failures = managed<int>(1), *sums = managed<int>(2);
  idioms<<<1, 64>>>(sums);
  double *results = managed<double>(2);
  warps<<<3, 72>>>(failures);
  maths<<<1, 1>>>(results, 1.5, 4);
  CUDA(cudaDeviceSynchronize());
  CHECK(*failures == 0 && sums[0] == 64 && sums[1] == 64);
  CHECK(fabs(results[0] - formula(1.5, 1.5)) < 1e-5);
  CHECK(results[1] == 0.5f + 3 + 29 + 2 + 2 + 24);
}
