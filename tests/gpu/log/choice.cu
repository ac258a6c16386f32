// What decides, at a launch, between the log and copies.
// RUN: %cuda %s %S/../pragma/Inputs/scale.cu -o %t && %t 2>&1 | FileCheck %s
// CHECK:      cannot be logged, because it has a tolerance
// CHECK-NEXT: because its log could be much larger than its outputs
// CHECK-NEXT: because its grid, block or shared memory is too large
// CHECK-NEXT: because its kernel has no logging clone
// CHECK-NEXT: CKPT_GPU_GUARD is 'both'; give log or copy
//
// RUN: %cuda --ckpt-log=all -S %S/../pragma/Inputs/scale.cu -o - | grep -c __ckpt_log
// RUN: not %cuda --ckpt-log=some -c %s 2>&1 | grep 'give guarded, all or none'

#include "../guard/Inputs/support.h"

struct Tag {};
__global__ void scale(Tag, float *p, float factor);

__global__ void shift(float *to, const float *from, int n) {
  for (int i = 0; i < n; ++i)
    to[i + 1] = from[i] + 1;
}

__global__ void settle(float *p, const float *q, int n) {
  for (int i = 0; i < n; ++i)
    *p += q[i % 8];
}

int main() {
  set_failure_handler([](const Failure &f) {
    fprintf(stderr, "%s\n", f.report.message.c_str());
  });
  Buffer<float> a{std::vector<float>(8)}, b{std::vector<float>(8)};
  setenv("CKPT_GPU_GUARD", "log", 1);

  // A dry run would miss its own stores, and be outvoted.
#pragma redundant
  shift<<<1, 1>>>(a.data, a.data, 7);
  CHECK(a.read()[7] == 7 && counters().executions == 2);

#pragma redundant tolerance(1e-3)
  shift<<<1, 1>>>(a.data, b.data, 7);
#pragma redundant
  settle<<<1, 1>>>(b.data, a.data, 1 << 21);
#pragma redundant
  shift<<<1, 2048>>>(a.data, b.data, 7);
#pragma redundant
  scale<<<1, 8>>>({}, a.data, 2);
  setenv("CKPT_GPU_GUARD", "both", 1);
#pragma redundant
  shift<<<1, 1>>>(a.data, b.data, 7);

  unsetenv("CKPT_GPU_GUARD");
  Buffer<float> ones{std::vector<float>(8, 1)};
#pragma redundant
  settle<<<1, 1>>>(b.data, ones.data, 1 << 21);
  CHECK(b.read()[0] == 1 << 21);
}
