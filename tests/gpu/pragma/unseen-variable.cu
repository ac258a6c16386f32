// A kernel behind a pointer writes a variable that its pragma does not name.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t
#include "check.h"

__device__ int launches;

__global__ void counted(int *out) { *out = ++launches; }

int main() {
  void (*volatile kernel)(int *) = counted;
  int *result, count;
  CHECK(cudaMalloc(&result, sizeof(int)) == cudaSuccess);
#pragma redundant out(result)
  kernel<<<1, 1>>>(result);
  CHECK(cudaMemcpyFromSymbol(&count, launches, sizeof count) == cudaSuccess);
  CHECK(count == 1);
}
