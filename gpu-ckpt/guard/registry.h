// What compiled objects have told the library about their kernels.
#ifndef CKPT_GPU_GUARD_REGISTRY_H
#define CKPT_GPU_GUARD_REGISTRY_H

#include "../abi.h"

namespace ckpt::gpu::detail {

/// Returns the kernel's description, or null if no object has given one.
const abi::Kernel *findKernel(const void *handle);

} // namespace ckpt::gpu::detail

#endif
