// A guard that may fail with no fault gets a warning, and so does a tolerance
// with no effect. Beside each stands a similar pragma that gets none.
// REQUIRES: cuda
// RUN: echo '{"kernels": [{"name": "*"}, {"name": "count", "tolerance": 0.1}]}' > %t.json
// RUN: ckpt-nvcc --ckpt-gpu=host --ckpt-gpu-remarks --ckpt-plan=%t.json -c %s -o %t.o 2>%t.err
// RUN: grep 'warning: #pragma' %t.err | FileCheck %s --implicit-check-not=warning:
// RUN: FileCheck %s --check-prefix=PLAN < %t.err
// PLAN: the tolerance has no effect, because no output of 'count' has
// PLAN-DAG: 'sum' gets a tolerance of 1e-03, because it adds floating-point
// PLAN-DAG: 'push' is left out, because it uses the value that an atomic returns
// PLAN-DAG: 'finish' is left out, because it may be added to a graph by hand

// Only the guard's remarks are given.
// RUN: grep -q 'remark: guarded' %t.err && grep -q 'remark: backs up all' %t.err
// RUN: grep remark: %t.err | not grep -v 'ckpt-redundant\|ckpt-footprint\|ckpt-log'

// The macro form is an error where the pragma would be ignored.
// RUN: printf '#include <ckpt/redundant.h>\nvoid f() { CKPT_REDUNDANT() f(); }' > %t.cpp
// RUN: not clang++ -I%include -fsyntax-only %t.cpp 2>&1 | grep 'would not be guarded'

#include <cuda_bf16.h>

__global__ void sum(float *total) { atomicAdd(total, threadIdx.x); }
__global__ void sumShort(__nv_bfloat16 *total) { atomicAdd(total, total[1]); }
__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void push(int *queue, int *size) { queue[atomicAdd(size, 1)] = 1; }
__global__ void finish(unsigned *done, int *result) {
  if (atomicInc(done, gridDim.x) == gridDim.x - 1)
    *result = 1;
}
__global__ void stamp(long long *time) { *time = clock64(); }

void launch(float *f, __nv_bfloat16 *b, int *i, unsigned *u, long long *l) {
  // CHECK: :[[@LINE+1]]:1: warning: {{.*}}'sum' may differ with no fault, because it adds floating-point values with atomics (warnings.cu:23); give a tolerance
#pragma redundant
  sum<<<1, 1>>>(f);
#pragma redundant tolerance(1e-4)
  sum<<<1, 1>>>(f);
  // CHECK: :[[@LINE+1]]:1: warning: {{.*}}'sumShort' may differ {{.*}} give a tolerance
#pragma redundant
  sumShort<<<1, 1>>>(b);
#pragma redundant tolerance(0.1)
  sumShort<<<1, 1>>>(b);
  // CHECK: :[[@LINE+1]]:1: warning: {{.*}}the tolerance has no effect
#pragma redundant tolerance(1e-4)
  count<<<1, 1>>>(i);
#pragma redundant
  count<<<1, 1>>>(i);
  // CHECK: :[[@LINE+1]]:1: warning: {{.*}}uses the value that an atomic returns
#pragma redundant
  push<<<1, 1>>>(i, i);
#pragma redundant
  finish<<<1, 1>>>(u, i);
  // CHECK: :[[@LINE+1]]:1: warning: {{.*}}stores a clock
#pragma redundant
  stamp<<<1, 1>>>(l);

  cudaKernelNodeParams node = {};
  node.func = reinterpret_cast<void *>(finish);
  cudaGraphAddKernelNode(nullptr, nullptr, nullptr, 0, &node);
}
