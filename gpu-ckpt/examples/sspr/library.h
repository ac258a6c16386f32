// SSPR by cuBLAS. The compiler sees no launch here to put a pragma on, so the
// call goes inside ckpt::gpu::guard.

#ifndef CKPT_GPU_EXAMPLES_SSPR_LIBRARY_H
#define CKPT_GPU_EXAMPLES_SSPR_LIBRARY_H

#include "../support.h"
#include "problem.h"

#include <ckpt/gpu.hpp>
#include <cublas_v2.h>

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS)
    return;
  std::fprintf(stderr, "cuBLAS error: %s\n", cublasGetStatusString(status));
  std::exit(Wrong);
}

inline void gpuCublas(Problem p, const float *x, float *ap, bool guarded) {
  // A new handle works on the default stream, as the guard does.
  static cublasHandle_t handle = nullptr;
  if (!handle)
    check(cublasCreate(&handle));
  auto update = [&] {
    check(cublasSspr(handle,
                     p.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
                     p.n, &p.alpha, x, p.incx, ap));
  };
  if (!guarded) {
    update();
    return;
  }
  ckpt::gpu::Report report =
      ckpt::gpu::guard({ckpt::gpu::output(ap, p.packedSize())}, update);
  if (!report.ok) {
    std::fprintf(stderr, "cublasSspr: %s\n", report.message.c_str());
    std::exit(Wrong);
  }
}

#endif
