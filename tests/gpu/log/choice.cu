// What decides, at a launch, between the log and copies.
// RUN: %cuda %s %S/../pragma/Inputs/scale.cu -o %t && %t 2>&1 | FileCheck %s
// CHECK:      cannot be logged, because it has a tolerance
// CHECK-NEXT: because its log could be much larger than its outputs
// CHECK-NEXT: because its grid, block or shared memory is too large
// CHECK-NEXT: because its kernel has no logging clone
// CHECK-NEXT: CKPT_GPU_GUARD is 'both'; give log or copy
// CHECK-NEXT: choice.cu:[[#]]: warning: kernel 'settle' is guarded by copies and not by its log, because its log could be much larger
// CHECK-NEXT: kernel 'patch{{.*}}' is guarded by copies {{.*}} under compute-sanitizer
// CHECK-NOT:  warning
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

template <class T> __global__ void patch(T *p, size_t n) {
  for (size_t i = blockIdx.x * 32 + threadIdx.x; i < n; i += 32 * 64)
    if (p[i])
      p[i] += 1;
}

/// Returns whether a launch over \p count elements is logged.
template <class T> static bool logsPatch(size_t count) {
  std::vector<T> values(count);
  values.back() = 1;
  Buffer<T> data(values);
  size_t before = counters().backup_bytes;
#pragma redundant
  patch<<<64, 32>>>(data.data, count);
  CHECK(data.read().back() == 2);
  // The log has one entry.
  return counters().backup_bytes - before == 12;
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
  for (int i = 0; i < 2; ++i) {
#pragma redundant
    settle<<<1, 1>>>(b.data, ones.data, 1 << 21);
  }
  CHECK(b.read()[0] == 2 << 21);

  CHECK(logsPatch<char>(6 << 20) && logsPatch<short>(6 << 20));
  CHECK(logsPatch<char>(33));
  setenv("NV_SANITIZER_INJECTION_PORT_BASE", "1", 1);
  CHECK(logsPatch<char>(36) && !logsPatch<char>(33));
}
