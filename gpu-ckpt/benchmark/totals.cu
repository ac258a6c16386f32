// A count and two histograms of SIZE * SIZE values, for scripts/log-study. All
// lanes take part in each total, so moving a fault to another need not change
// it.

#include "../examples/support.h"

constexpr int Bins = 16;

__host__ __device__ int binOf(float value) {
  return int((value + 1) * (Bins / 2.0F));
}

__global__ void countPositive(int size, const float *values, int *count) {
  if (int i = threadX(); i < size && values[i] > 0)
    atomicAdd(count, 1);
}

__global__ void histogram(int size, const float *values, int *bins) {
  if (int i = threadX(); i < size)
    atomicAdd(&bins[binOf(values[i])], 1);
}

__global__ void blockHistogram(int size, const float *values, int *bins) {
  __shared__ int own[Bins];
  if (threadIdx.x < Bins)
    own[threadIdx.x] = 0;
  __syncthreads();
  if (int i = threadX(); i < size)
    atomicAdd(&own[binOf(values[i]) & (Bins - 1)], 1);
  __syncthreads();
  if (threadIdx.x < Bins)
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int main(int argc, char **argv) {
  int side = start(argc, argv, 1024), size = side * side;
  Floats values = randomFloats(size);
  DeviceArray given(values);
  constexpr int Totals = 1 + 2 * Bins;
  int *totals = nullptr;
  check(cudaMallocManaged(&totals, Totals * sizeof *totals));
  check(cudaMemset(totals, 0, Totals * sizeof *totals));
#pragma redundant
  countPositive<<<linesFor(size), Line>>>(size, given, totals);
#pragma redundant
  histogram<<<linesFor(size), Line>>>(size, given, totals + 1);
#pragma redundant
  blockHistogram<<<linesFor(size), Line>>>(size, given, totals + 1 + Bins);
  check(cudaDeviceSynchronize());

  Doubles expected(Totals);
  for (float value : values) {
    expected[0] += value > 0;
    ++expected[1 + binOf(value)];
    ++expected[1 + Bins + binOf(value)];
  }
  return verdict(matches("totals", Floats(totals, totals + Totals), expected));
}
