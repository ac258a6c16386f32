// CUDA's device runtime, with which a kernel launches others.

#include "device.h"

#include <cstdlib>
#include <cuda_runtime_api.h>

using namespace ckpt::host;

#define RUNTIME(Result, name) DEVICE(Result, __cudaCDP2##name)

RUNTIME(void *, GetParameterBuffer)(size_t alignment, size_t size) {
  return std::aligned_alloc(alignment, (size / alignment + 1) * alignment);
}

RUNTIME(int, LaunchDevice)(const Child *child, char *parameters,
                           const uint32_t *grid, const uint32_t *block,
                           unsigned sharedBytes, cudaStream_t stream) {
  constexpr uintptr_t TailLaunch = 3;
  Place shape = {{},
                 {},
                 {block[0], block[1], block[2]},
                 {grid[0], grid[1], grid[2]},
                 sharedBytes,
                 nullptr};
  return __ckpt_host_launch_child(*__ckpt_host_place(), child, shape,
                                  parameters, uintptr_t(stream) == TailLaunch);
}

RUNTIME(int, GetLastError)() {
  return __ckpt_host_child_error(*__ckpt_host_place(), /*clears=*/true);
}
RUNTIME(int, PeekAtLastError)() {
  return __ckpt_host_child_error(*__ckpt_host_place(), /*clears=*/false);
}
RUNTIME(const char *, GetErrorString)(cudaError_t error) {
  return cudaGetErrorString(error);
}

// Children run one at a time in the order of their launches, which suits any
// streams.
RUNTIME(int, StreamCreateWithFlags)(cudaStream_t *stream, unsigned) {
  return *stream = nullptr, cudaSuccess;
}
RUNTIME(int, StreamDestroy)(cudaStream_t) { return cudaSuccess; }
