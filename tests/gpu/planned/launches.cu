// A plan guards each launch of its kernels, however it is made, and no other.
// The plan has a byte order mark and CRLF line ends.
// REQUIRES: cuda
// RUN: %cuda --ckpt-plan=%S/Inputs/version-1.json -c %s -o %t.o
// RUN: %cuda --ckpt-plan=%S/Inputs/version-1.json -c %S/Inputs/other.cu -o %t.other.o
// RUN: %cuda %t.o %t.other.o -o %t && %t

// Without the other file, two of the plan's kernels are missing.
// RUN: not %cuda %t.o -Wl,--gc-sections -o %t 2>%t.err
// RUN: FileCheck %s <%t.err && grep 'the plan names' %t.err | count 2
// CHECK-DAG: the plan names the kernel 'local' of other.cu, but no file
// CHECK-DAG: the plan names the kernel 'far' of moved.cu, but no file

#include "check.h"

#include <ckpt/gpu.hpp>

using namespace ckpt::gpu;

__global__ void add(int *p, int amount) { *p += amount; }
template <class T> __global__ void triple(T *p) { *p *= 3; }
__global__ void over(int *p) { *p += 1; }
__global__ void over(float *p) { *p += 1; }
static __global__ void local(int *p) { *p += 1; }
__global__ void indirect(int **p) { **p += 1; }
__global__ void far(int *p);
void launchOtherLocal(int *p);

static int *p;

static bool gave(int value, unsigned executions) {
  static uint64_t before;
  int held = 0;
  cudaMemcpy(&held, p, sizeof held, cudaMemcpyDeviceToHost);
  uint64_t took = counters().executions - before;
  before += took;
  return held == value && took == executions;
}

int main() {
  float *f;
  int **table;
  cudaMalloc(&p, sizeof *p), cudaMalloc(&f, sizeof *f);
  cudaMalloc(&table, sizeof *table);
  cudaMemset(p, 0, sizeof *p);
  cudaMemcpy(table, &p, sizeof p, cudaMemcpyHostToDevice);

  add<<<1, 1>>>(p, 1);
  CHECK(gave(1, 2));
  triple<<<1, 1>>>(p);
  CHECK(gave(3, 3));
  over<<<1, 1>>>(p);
  CHECK(gave(4, 0));
  over<<<1, 1>>>(f);
  CHECK(gave(4, 2));
  local<<<1, 1>>>(p);
  CHECK(gave(5, 0));
  launchOtherLocal(p);
  CHECK(gave(6, 2));
  far<<<1, 1>>>(p);
  CHECK(gave(7, 2));

  void (*volatile pointer)(int *, int) = add;
  pointer<<<1, 1>>>(p, 1);
  CHECK(gave(8, 2));
  int amount = 2;
  void *arguments[] = {&p, &amount};
  CHECK(cudaLaunchKernel(add, 1, 1, arguments) == cudaSuccess);
  CHECK(gave(10, 2));
  add<<<0, 1>>>(p, 1);
  CHECK(cudaGetLastError() != cudaSuccess && gave(10, 0));

  // A pragma or a guard that the source has takes the plan's place.
#pragma redundant mode(tmr)
  add<<<1, 1>>>(p, 1);
  CHECK(gave(11, 3));
#pragma redundant out(p)
  indirect<<<1, 1>>>(table);
  CHECK(gave(12, 2));
  CHECK(guard({output(p, 1)}, [] { add<<<1, 1>>>(p, 1); }).ok);
  CHECK(gave(13, 2));

  std::string message;
  set_failure_handler([&](const Failure &f) { message = f.report.message; });
  void (*volatile hidden)(int **) = indirect;
  hidden<<<1, 1>>>(table);
  CHECK(gave(13, 0) && message.find("loads from memory") != std::string::npos);
}
