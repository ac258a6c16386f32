// The kernels and __device__ variables of the program, by their host handles.
#ifndef CKPT_GPU_HOST_SYMBOLS_H
#define CKPT_GPU_HOST_SYMBOLS_H

#include "abi.h"
#include "memory.h"

#include <atomic>

namespace ckpt::host {

constexpr size_t DefaultSharedBytes = 48 << 10;

struct LoadedKernel {
  const Kernel *code;
  size_t maxDynamicShared;
  std::atomic<bool> isLoaded;
};

/// Returns null if no kernel was registered with \p handle.
LoadedKernel *findKernel(const void *handle);
std::optional<Allocation> findVariable(const void *handle);

} // namespace ckpt::host

#endif
