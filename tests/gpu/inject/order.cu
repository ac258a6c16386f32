// `ckpt plan` allows for the order of atomics, whichever call launches a kernel.
// REQUIRES: cuda
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d && %cuda --ckpt-inject %s -o program
// RUN: ckpt inject --runs 30 --timings 2 -- ./program
// RUN: ckpt plan faults.json --all 2>&1 | FileCheck %s
// CHECK: the plan leaves out 'push', whose results may differ with no fault, because it uses the value that an atomic returns
// CHECK: Guard 2 of 4 kernels
// CHECK-NEXT: sum, with a tolerance of 1e-03, because it adds floating-point values with atomics
// CHECK-NEXT: hoisted{{$}}
// RUN: jq -e '[.kernels[].tolerance] == [0.001, null]' plan.json

// Each fault has a line, even in an instruction that the optimiser has moved.
// RUN: jq -e '[.kernels[].trials[] | .line > 0 and .file != ""] | all' faults.json

// A guard's second execution is not the program's own work.
// RUN: jq -e '[.kernels[] | .results / .own_results] | .[:3] == [1, 1, 1] and .[3] > 1.2' faults.json
// RUN: echo '{"kernels": [{"name": "a", "results": 100, "runs": 2, "sdc": 1, "masked": 1, \
// RUN:   "corrected": 0, "detected": 0, "crash": 0, "hang": 0}, {"name": "b", "results": 200, \
// RUN:   "own_results": 100, "guarded": true, "runs": 1, "sdc": 0, "masked": 0, "corrected": 1, \
// RUN:   "detected": 0, "crash": 0, "hang": 0}]}' > after.json
// RUN: ckpt plan after.json --all && jq -e '.predicted.sdc_before == 0.25' plan.json

// Loading kernels and making a pool are not charged to a guard. Each takes far
// longer here than all else.
// RUN: env CKPT_HOST_LOAD_TIME=150 ckpt inject --runs 1 --timings 2 --kernel guarded -- ./program only
// RUN: jq -e '.kernels[0].seconds < 0.14' faults.json

#include "../host/Inputs/managed.h"

__global__ void sum(float *total) { atomicAdd(total, 0.1F * threadIdx.x); }
__global__ void push(int *queue) { queue[1 + atomicAdd(queue, 1)] = 1; }
__global__ void hoisted(int *p, int a, int b) {
  for (int i = 0; i < a; ++i)
    if (threadIdx.x % 2)
      p[threadIdx.x] += a * b + 3;
    else
      p[threadIdx.x] -= a * b + 3;
}
__global__ void guarded(int *p) { p[threadIdx.x] += 1; }

int main(int argc, char **) {
  float *total = managed<float>(1);
  int *p = managed<int>(64);
  if (argc == 1) {
    void *arguments[] = {&total};
    cudaLaunchKernel(sum, 1, 8, arguments);
    push<<<1, 8>>>(p);
    cudaLaunchConfig_t how = {1, 8, 0, nullptr, nullptr, 0};
    cudaLaunchKernelEx(&how, hoisted, p, 2, 5);
  }
#pragma redundant
  guarded<<<1, 8>>>(p);
  printf("%g %d\n", *total, p[1]);
}
