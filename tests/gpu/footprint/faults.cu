// What a footprint leaves out is watched, and what is overwritten is not
// restored. A fault is planted by wrapping the launches that the guard makes.
// REQUIRES: cuda
// RUN: %cuda --ckpt-log=none %s -Wl,--wrap=cudaLaunchKernelExC -o %t && %t
// RUN: env CKPT_GPU_CHECK_INPUTS=0 %t none
// RUN: env CKPT_GPU_CHECK_INPUTS=all %t all
// RUN: env CKPT_GPU_CHECK_INPUTS=off not --crash %t none 2>&1 | FileCheck %s
// CHECK: CKPT_GPU_CHECK_INPUTS is 'off'; give 0, 1 or all

#include "../guard/Inputs/support.h"

#include <cstring>

__constant__ unsigned factor = 1;

/// Writes every `step`th element, from `from`.
__global__ void copy(unsigned *to, const unsigned *from, int n, int step) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    to[i * step] = factor * from[i] + 7;
}

static std::function<void(int)> beforeExecution;
static int executions;
static Status status;

extern "C" decltype(cudaLaunchKernelExC) __real_cudaLaunchKernelExC;
extern "C" cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *how,
                                                  const void *kernel,
                                                  void **arguments) {
  if (kernel == reinterpret_cast<const void *>(copy))
    beforeExecution(++executions);
  return __real_cudaLaunchKernelExC(how, kernel, arguments);
}

static Status run(unsigned *to, const unsigned *from, int step,
                  std::function<void(int)> before) {
  beforeExecution = std::move(before);
  executions = 0;
  status = Status::ok;
#pragma redundant
  copy<<<1, 32>>>(to, from, 100, step);
  return status;
}

static unsigned peek(const unsigned *cell) {
  unsigned value = 0;
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

static void poke(unsigned *cell, unsigned value) {
  CUDA(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  CUDA(cudaDeviceSynchronize());
}

static void flipIf(bool flips, unsigned *cell) {
  poke(cell, peek(cell) ^ flips);
}

static Status corrupt(unsigned *to, const unsigned *from, unsigned *victim) {
  return run(to, from, 1,
             [=](int execution) { flipIf(execution == 1, victim); });
}

static bool isRestored(unsigned *to, const unsigned *from, int step) {
  unsigned old = 12345, seen = 0;
  poke(to + 50 * step, old);
  CHECK(run(to, from, step, [&](int) { seen = peek(to + 50 * step); }) ==
        Status::ok);
  return seen == old;
}

int main(int argc, char **argv) {
  set_failure_handler([](const Failure &f) {
    status = f.report.status;
    fprintf(stderr, "%s\n", f.report.message.c_str());
  });
  Buffer<unsigned> a(after(0)), b(after(1)), c(after(2));
  bool checksAll = argc > 1 && !std::strcmp(argv[1], "all");
  Status watched = argc > 1 && !checksAll ? Status::ok : Status::input_damaged;
  Status elsewhere = checksAll ? Status::input_damaged : Status::ok;

  CHECK(corrupt(a.data, b.data, a.data + 900) == watched);
  CHECK(watched == Status::ok || a.read()[5] == after(0)[5]);
  CHECK(corrupt(a.data, b.data, b.data + 99) == watched);
  CHECK(corrupt(a.data, b.data, b.data + 100) == elsewhere);
  CHECK(corrupt(c.data, b.data, a.data) == elsewhere);

  CHECK(!isRestored(a.data, b.data, 1));
  CHECK(isRestored(a.data, a.data, 1));
  CHECK(isRestored(a.data, b.data, 2));
  // So a stray store into a gap is outvoted.
  unsigned gap = peek(a.data + 3);
  CHECK(run(a.data, b.data, 2, [&](int e) { flipIf(e == 1, a.data + 3); }) ==
        Status::ok);
  CHECK(peek(a.data + 3) == gap && executions == 3);

  // What is overwritten still rolls back. Each execution here spoils its input.
  std::vector<unsigned> before = a.read();
  Status spoilt = run(a.data, b.data, 1,
                      [&](int) { poke(b.data + 1, peek(b.data + 1) + 1); });
  CHECK(spoilt == (watched == Status::ok ? Status::no_majority : watched));
  CHECK(a.read() == before);

  // An output that is all overwritten overlaps, on copies that start unfilled.
  Buffer<unsigned> whole{std::vector<unsigned>(100)};
  CHECK(run(whole.data, c.data, 1, [](int) {}) == Status::ok);
  CHECK(executions == 2 && whole.read()[99] == c.read()[99] + 7);

  void *constant = nullptr;
  CUDA(cudaGetSymbolAddress(&constant, factor));
  CHECK(corrupt(a.data, b.data, static_cast<unsigned *>(constant)) == watched);
}
