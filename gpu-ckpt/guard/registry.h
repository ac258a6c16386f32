// What compiled objects have told the library about their kernels.
#ifndef CKPT_GPU_GUARD_REGISTRY_H
#define CKPT_GPU_GUARD_REGISTRY_H

#include "../abi.h"

namespace ckpt::gpu::detail {

/// Null if no object has described the kernel.
const abi::Kernel *findKernel(const void *handle);

/// Null unless this thread is in __ckpt_gpu_launch_with_inputs for `launch`.
const abi::LaunchWithInputs *findInputs(const abi::Launch &launch);

} // namespace ckpt::gpu::detail

#endif
