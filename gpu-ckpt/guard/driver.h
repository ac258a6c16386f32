// The functions of CUDA's driver that the guard calls. They are looked up at
// run time, so that programs link and start with no driver.
#ifndef CKPT_GPU_GUARD_DRIVER_H
#define CKPT_GPU_GUARD_DRIVER_H

#include "error.h"

#include <cuda.h>

namespace ckpt::gpu::detail {

inline void *findInDriver(const char *name) {
  constexpr unsigned CudaVersion = 12000;
  void *function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, CudaVersion,
                                         cudaEnableDefault),
        "find a function of the driver");
  if (!function)
    throw Error(Status::cuda_error, std::string("the driver has no ") + name);
  return function;
}

struct Driver {
#define CKPT_FIND(name) reinterpret_cast<decltype(&(name))>(findInDriver(#name))
  decltype(&cuCtxGetId) getContextId = CKPT_FIND(cuCtxGetId);
  decltype(&cuDevicePrimaryCtxGetState) getContextState =
      CKPT_FIND(cuDevicePrimaryCtxGetState);
  decltype(&cuPointerGetAttributes) getAttributes =
      CKPT_FIND(cuPointerGetAttributes);
  decltype(&cuMemGetAddressRange) getMapping = CKPT_FIND(cuMemGetAddressRange);
  decltype(&cuMemRetainAllocationHandle) retainHandle =
      CKPT_FIND(cuMemRetainAllocationHandle);
  decltype(&cuMemRelease) releaseHandle = CKPT_FIND(cuMemRelease);
#undef CKPT_FIND
};

inline const Driver &driver() {
  static const Driver functions;
  return functions;
}

} // namespace ckpt::gpu::detail

#endif
