// The parts of the runtime of fault injection. Each launch of a kernel that was
// built for injection comes here, and the campaign's task decides how it is
// made.
#ifndef CKPT_GPU_INJECT_RUNTIME_H
#define CKPT_GPU_INJECT_RUNTIME_H

#include "channel.h"

#include <cuda_runtime_api.h>

namespace ckpt::inject {

/// Returns null unless the program runs under `ckpt inject`.
Channel *channel();

/// Returns null for a kernel that was not built for injection.
const Kernel *findKernel(const void *handle);
KernelRecord &recordOf(const Kernel &kernel);

/// Ends the program, and with it the campaign.
[[noreturn]] void giveUp(const char *step, const char *cause);
void require(cudaError_t status, const char *step);

/// The device's address of host memory, which it maps if need be.
void *mapped(void *memory, size_t bytes);

struct Launch {
  const Kernel &kernel;
  cudaLaunchConfig_t how;
  void **arguments;

  uint64_t blockSize() const {
    return uint64_t(how.blockDim.x) * how.blockDim.y * how.blockDim.z;
  }
  uint64_t blockCount() const {
    return uint64_t(how.gridDim.x) * how.gridDim.y * how.gridDim.z;
  }
  bool isCaptured() const;

  cudaError_t runPlain() const;
  cudaError_t runInjectable(Order order) const;
};

/// Whether this thread is in a guard's second or later execution.
bool isRepeating();

/// Each of these makes a launch for one Task.
cudaError_t timeLaunch(const Launch &launch);
cudaError_t countLaunch(const Launch &launch);
cudaError_t injectLaunch(const Launch &launch);

} // namespace ckpt::inject

#endif
