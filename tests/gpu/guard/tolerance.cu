// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t

#include "Inputs/support.h"

#include <cmath>
#include <cstring>

constexpr int Rollback = -1;

/// The executions give a, b and c. Expects `corrected`, and `winner`'s bits.
template <class T>
void expect(T a, T b, T c, Options options, int corrected, T winner) {
  Buffer<T> values(std::vector<T>(9, 7));
  const T results[] = {a, b, c};
  int run = 0;
  options.mode = Mode::tmr;
  options.max_retries = 0;
  auto body = [&] {
    return cudaMemcpy(values.data + 5, &results[run++], sizeof(T),
                      cudaMemcpyHostToDevice);
  };
  Report report = guard({output(values.data + 1, 8)}, body, options);
  CHECK(report.ok ? int(report.corrected) == corrected : corrected == Rollback);
  CHECK(std::memcmp(&values.read()[5], &winner, sizeof(T)) == 0);
}

template <class T> void testFloatingPoint() {
  const T nan = NAN, infinity = INFINITY;
  Options bits, loose;
  expect<T>(0.0, -0.0, -0.0, bits, 1, -0.0);
  expect<T>(nan, nan, nan, bits, 0, nan);
  expect<T>(1000, 1001, 1002, bits, Rollback, 7);

  loose.tolerance = 0.01;
  expect<T>(1000, 1001, 1002, loose, 0, 1002);
  expect<T>(1000, 1001, 2000, loose, 1, 1000);
  expect<T>(2000, 1001, 1002, loose, 1, 1002);
  expect<T>(1000, 1008, 1016, loose, 0, 1016);
  expect<T>(1000, 1020, 1040, loose, Rollback, 7);
  expect<T>(1, 1, nan, loose, 1, 1);
  expect<T>(1, 1, infinity, loose, 1, 1);
  expect<T>(infinity, infinity, -infinity, loose, 1, infinity);
  expect<T>(-nan, -nan, nan, loose, 0, nan);
  expect<T>(0.001, 0.002, 0.003, loose, 0, 0.003);
  loose.tolerance_floor = 0;
  expect<T>(0.001, 0.002, 0.003, loose, Rollback, 7);
}

__global__ void sum(float *total) {
  atomicAdd(total, 1.0F / float(1 + blockIdx.x * blockDim.x + threadIdx.x));
}

int main() {
  testFloatingPoint<float>();
  testFloatingPoint<double>();
  Options options;
  options.tolerance = 1e-3;
  expect<int>(100000, 100001, 100002, options, Rollback, 7);

  Buffer<float> total({100});
  CHECK(
      guard({total.all()}, [&] { sum<<<40, 250>>>(total.data); }, options).ok);
  CHECK(std::fabs(total.read()[0] - 109.7876) < 0.05);
}
