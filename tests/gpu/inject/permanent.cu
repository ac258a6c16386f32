// A permanent fault's record is in the host's memory, which a GPU is slow to
// reach. A thread touches it once, when the fault first fires.
// REQUIRES: cuda
// RUN: %cuda -I%root %s -o %t && %t

#include "../host/Inputs/managed.h"

#pragma clang force_cuda_host_device begin
#ifdef __CUDA_ARCH__
// NOLINTNEXTLINE(bugprone-suspicious-include): it is otherwise only bitcode.
#include "gpu-ckpt/inject/device/faults.cpp"
#else
#include "gpu-ckpt/inject/abi.h"
#endif
#pragma clang force_cuda_host_device end

using namespace ckpt::inject;

__global__ void run(Fault *fault, uint8_t *values) {
  const Site sound = {"a.cu", "add", 1, 8, 0},
             broken = {"a.cu", "mul", 2, 8, 1};
  Order order = {0, 0, nullptr, nullptr, 1,          0,      Model::SingleBit,
                 1, 1, 0,       3,       Unit::Lane, nullptr};
  Thread self;
  __ckpt_inject_begin(&self, &order);
  __ckpt_inject_strike(&self, &sound, &values[0]);
  self.order.faults = fault;
  __ckpt_inject_strike(&self, &broken, &values[1]);
  self.order.faults = fault + (1L << 40);
  __ckpt_inject_strike(&self, &broken, &values[2]);
  __ckpt_inject_end(&self);
}

int main() {
  Fault *fault = managed<Fault>(1);
  uint8_t *values = managed<uint8_t>(3);
  run<<<1, 1>>>(fault, values);
  CUDA(cudaDeviceSynchronize());
  CHECK(values[0] == 0 && values[1] == 8 && values[2] == 8 &&
        fault->record.line == 2);
}
