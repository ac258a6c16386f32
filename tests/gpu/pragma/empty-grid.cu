// Loops over a shrinking matrix often end with a launch of no blocks, and ignore
// its error. The pragma must not turn that into an abort.

// REQUIRES: cuda
// RUN: %cuda %s -o %t
// RUN: %t | FileCheck %s
// RUN: not --crash %t oversized 2>&1 | FileCheck %s --check-prefix=OVERSIZED

#include <cstdio>

__global__ void increment(int *cell) { ++*cell; }

static void launch(dim3 grid, unsigned threads, int *cell) {
#pragma redundant
  increment<<<grid, threads>>>(cell);
  const char *error = cudaGetErrorName(cudaGetLastError());
  int value = 0;
  cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d %s\n", value, error);
}

int main(int argc, char **) {
  int *cell = nullptr;
  cudaMalloc(&cell, sizeof *cell);
  cudaMemset(cell, 0, sizeof *cell);
  // OVERSIZED: kernel 'increment' failed
  // CHECK: 1 cudaSuccess
  launch(1, argc > 1 ? 5000 : 1, cell);
  // CHECK-COUNT-3: 1 cudaErrorInvalid
  launch({0, 1, 1}, 1, cell);
  launch({1, 0, 1}, 1, cell);
  launch({1, 1, 0}, 1, cell);
}
