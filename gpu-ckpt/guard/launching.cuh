// How the guard launches its own kernels.
#ifndef CKPT_GPU_GUARD_LAUNCHING_CUH
#define CKPT_GPU_GUARD_LAUNCHING_CUH

#include "error.h"

#include <cuda_runtime.h>

namespace ckpt::gpu::detail::kernels {

/// Launches `kernel`. Unlike <<<>>>, it reports its own failure without reading
/// the program's last error.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
            Stream stream, Parameters... arguments) {
  void *pointers[] = {&arguments...};
  check(cudaLaunchKernel(reinterpret_cast<const void *>(kernel), blocks,
                         threads, pointers, 0, stream),
        "launch the guard's own kernel");
}

} // namespace ckpt::gpu::detail::kernels

#endif
