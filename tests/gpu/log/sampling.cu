// What sample(f) checks, and what it leaves out.
// RUN: %cuda %s -Wl,--wrap=cudaLaunchKernelExC -o %t && %t 2>&1 | FileCheck %s
// CHECK-COUNT-2: the sample must be more than 0, and at most 1
//
// RUN: echo '{"kernels": [{"name": "mark", "sample": 0.25}]}' > %t.json
// RUN: %cuda -DPLANNED --ckpt-plan=%t.json %s -Wl,--wrap=cudaLaunchKernelExC -o %t && %t
// RUN: echo '{"kernels": [{"name": "mark", "sample": 0}]}' > %t.json
// RUN: not %cuda --ckpt-plan=%t.json -c %s -o %t.o 2>&1 | FileCheck %s -check-prefix=BAD
// BAD: expected more than 0, and at most 1 at plan.kernels[0].sample

#include "Inputs/planted.h"

constexpr unsigned Parts = 8;

__global__ void mark(Bug bug, unsigned *data) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = 1 ^ bug.inValue(i);
}

static void launch(unsigned *data, unsigned blocks,
                   [[maybe_unused]] double fraction, cudaStream_t stream) {
#ifndef PLANNED
#pragma redundant sample(fraction)
#endif
  mark<<<blocks, 32, 0, stream>>>({}, data);
}

int main() {
  seen();
  Buffer<unsigned> data{std::vector<unsigned>(32 * Parts)};
  const Bug inSixthBlock = {5 * 32, 2, 0};
  for (unsigned turn = 0; turn < 8; ++turn) {
    bugs = {{}, inSixthBlock};
    launch(data.data, Parts, 0.25, nullptr);
    bool isChecked = turn % 4 == 2;
    CHECK(seen().is(2 + isChecked, 0, isChecked));
    CHECK(data.read()[inSixthBlock.victim] == (isChecked ? 1 : 3));
  }

  // Each run of a graph takes the next sample.
  bugs = {{}, inSixthBlock};
  run(8, [&](cudaStream_t stream) { launch(data.data, Parts, 0.25, stream); });
  CHECK(seen().is(18, 0, 2));

  // What cannot be divided is checked in every fourth launch.
  for (const char *guard : {"log", "copy"}) {
    setenv("CKPT_GPU_GUARD", guard, 1);
    for (unsigned turn = 0; turn < 8; ++turn)
      launch(data.data, 1, 0.25, nullptr);
    CHECK(seen().isClean(4));
  }

#ifndef PLANNED
  for (double fraction : {0.0, 1.5}) {
    launch(data.data, 1, fraction, nullptr);
    CHECK(seen().status == Status::invalid_argument);
  }
#endif
}
