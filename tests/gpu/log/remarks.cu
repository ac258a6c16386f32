// Which kernels are logged, which of those run dry, and why the rest are not.
// RUN: echo '{"kernels": [{"name": "*"}]}' > %t.json
// RUN: %cuda -O0 -w --ckpt-plan=%t.json -Rpass=ckpt-log -Rpass-missed=ckpt-log \
// RUN:   -fno-caret-diagnostics -S -emit-llvm %s -o %t.ll 2>&1 | FileCheck %s

#include <cstdio>

#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define STRIDING for (int i = ID; i < n; i += blockDim.x * gridDim.x)

// CHECK-DAG: logs the stores of 'inPlace', after a dry run [
__global__ void inPlace(int *p) { p[ID] += 1; }

// CHECK-DAG: 'striding', after a dry run unless its pointers overlap
__global__ void striding(int *p, const int *q, int n) {
  STRIDING { p[i] += q[i]; }
}

// CHECK-DAG: 'neighbour', which may read what it has written
__global__ void neighbour(int *p, int n) {
  STRIDING { p[i] += p[i / 2]; }
}

// CHECK-DAG: 'unknownStep', which may read
__global__ void unknownStep(int *p, int n, int step) {
  for (int i = 0; i < n; ++i)
    p[i * step] += i;
}

// CHECK-DAG: 'twice', which may read
__global__ void twice(int *p, int n) {
  for (int round = 0; round < n; ++round)
    STRIDING { p[i] += round; }
}

// CHECK-DAG: 'barrierBefore', after a dry run [
__global__ void barrierBefore(int *p) {
  int other = p[ID ^ 1];
  __syncthreads();
  p[ID] = other;
}

// CHECK-DAG: 'barrierBetween', which may read
__global__ void barrierBetween(int *p, int *q) {
  p[ID] = 1;
  __syncthreads();
  q[ID] = p[ID + 1];
}

// CHECK-DAG: 'histogram', after a dry run [
__global__ void histogram(int *bins, const int *data) {
  atomicAdd(&bins[data[ID]], 1);
}

// CHECK-DAG: copies the outputs of 'rereads', because it has atomics, and may read
__global__ void rereads(int *bins, int *out) {
  atomicAdd(&bins[ID % 4], 1);
  out[ID] = bins[ID % 2];
}

// CHECK-DAG: 'sparse', because it stores (remarks.cu:[[#@LINE+3]]) in a loop whose count is not known
__global__ void sparse(int *p, const int *ends) {
  for (int i = ends[ID]; i < ends[ID + 1]; ++i)
    p[i] = i;
}

// CHECK-DAG: 'fenced', because it has a memory fence
__global__ void fenced(int *p) {
  p[ID] = 1;
  __threadfence();
}

// CHECK-DAG: 'polls', because it has a volatile or atomic load or store
__global__ void polls(int *p, const volatile int *flag) { p[ID] = *flag; }

// CHECK-DAG: 'prints', because it calls 'printf'
__global__ void prints(int *p) { p[ID] = printf("."); }

// CHECK-DAG: 'assembly', because it has inline assembly
__global__ void assembly(int *p) { asm("mov.u32 %0, %%warpid;" : "=r"(p[ID])); }

__device__ __noinline__ void set(int *p) { *p = 1; }
// CHECK-DAG: 'calls', because it writes global memory in a function that is not inlined
__global__ void calls(int *p) { set(p + ID); }

struct Large {
  int values[1000];
};
// CHECK-DAG: 'large', because it leaves no room for another parameter
__global__ void large(int *p, Large table) { p[ID] = table.values[ID]; }

// CHECK-DAG: 'crowded', because it leaves no shared memory
__global__ void crowded(int *p) {
  __shared__ int all[12 << 10];
  all[p[ID]] = 1;
  __syncthreads();
  p[ID] = all[ID];
}
