// A planted corruption ends in the right answer, or in the failure handler.
// REQUIRES: cuda
// RUN: %cuda %s %S/Inputs/scale.cu -o %t && %t

#include "check.h"

#include <ckpt/gpu.hpp>

constexpr int Count = 32;

/// Reached through memory, so that no guard rolls it back.
struct Plan {
  int *executions;
  int faulty; ///< This many executions go wrong, each in its own way.
};

__global__ void increment(float *p, const Plan *plan) {
  float error = 0;
  if (threadIdx.x == 5 && ++*plan->executions <= plan->faulty)
    error = 100 * *plan->executions;
  p[threadIdx.x] += 1 + error;
}

static __device__ int total;

__global__ void accumulate(const float *from, float *to) {
  to[threadIdx.x] += from[threadIdx.x];
  atomicAdd(&total, 1);
}

__global__ void addUpperHalf(float *p) {
  p[Count / 2 + threadIdx.x] += p[threadIdx.x];
}

struct Tag {};
__global__ void scale(Tag, float *p, float factor);

template <class T> static T *upload(const T *values, int count) {
  T *p;
  CHECK(cudaMalloc(&p, count * sizeof(T)) == cudaSuccess);
  cudaMemcpy(p, values, count * sizeof(T), cudaMemcpyHostToDevice);
  return p;
}

static float *filled(float value) {
  float values[Count];
  for (float &v : values)
    v = value;
  return upload(values, Count);
}

static bool holds(const float *p, float value, int count = Count) {
  float values[Count];
  cudaMemcpy(values, p, count * sizeof(float), cudaMemcpyDeviceToHost);
  for (int i = 0; i < count; ++i)
    if (values[i] != value)
      return false;
  return true;
}

static ckpt::gpu::Counters before;
static int failures;

static bool took(unsigned executions, unsigned rollbacks) {
  ckpt::gpu::Counters then = before;
  before = ckpt::gpu::counters();
  return before.executions - then.executions == executions &&
         before.rollbacks - then.rollbacks == rollbacks;
}

static float *incremented(int faulty, ckpt::gpu::Mode mode, int retries) {
  int zero = 0;
  Plan onHost = {upload(&zero, 1), faulty}, *plan = upload(&onHost, 1);
  float *p = filled(1);
#pragma redundant out(p) in(plan)mode(mode) retries(retries)
  increment<<<1, Count>>>(p, plan);
  return p;
}

int main() {
  using ckpt::gpu::Mode;
  ckpt::gpu::set_failure_handler([](const auto &) { ++failures; });

  CHECK(holds(incremented(0, Mode::dmr, 3), 2) && took(2, 0));
  CHECK(holds(incremented(1, Mode::dmr, 3), 2) && took(3, 0));
  CHECK(holds(incremented(3, Mode::tmr, 3), 2) && took(6, 1));
  CHECK(failures == 0);
  CHECK(holds(incremented(99, Mode::tmr, 1), 1) && took(6, 2));
  CHECK(failures == 1);

  // Each of these updates in place, so it is wrong unless all is rolled back.
  float *x = filled(2), *y = filled(1);
#pragma redundant
  accumulate<<<1, Count>>>(x, y);
  int sum;
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  CHECK(holds(y, 3) && sum == Count && took(2, 0));

#pragma redundant out(x[Count / 2 : Count / 2])
  addUpperHalf<<<1, Count / 2>>>(x);
  CHECK(holds(x, 2, Count / 2) && holds(x + Count / 2, 4, Count / 2));

#pragma redundant out(y)
  scale<<<1, Count>>>({}, y, 2);
  CHECK(holds(y, 6) && took(4, 0) && failures == 1);

  // The compiler cannot see this omission, but the runtime does.
#pragma redundant out(x)
  scale<<<1, Count>>>({}, y, 2);
  CHECK(holds(y, 6) && took(0, 0) && failures == 2);
}
