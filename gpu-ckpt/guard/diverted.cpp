// Under a plan, a pragma or --ckpt-inject, CUDA's calls that launch a kernel
// come here instead.

#include "observer.h"
#include "registry.h"
#include "reporting.h"
#include "shared.h"

#include <utility>

using namespace ckpt::gpu;

namespace {

/// A launch in the body of a guard is already guarded.
bool isPlanned(const abi::Kernel *kernel) {
  return kernel && kernel->planned && __ckpt_gpu_bodies == 0;
}

cudaError_t refuse(Failure failure, const std::string &reason) {
  failure.report.status = Status::invalid_argument;
  failure.report.message = reason;
  detail::observe(detail::GuardEvent::failure);
  detail::announceFailure(failure);
  return cudaErrorNotSupported;
}

void describe(abi::Launch &launch, const abi::Kernel &kernel,
              const cudaLaunchConfig_t &how, void **arguments) {
  auto copy = [](dim3 size, uint32_t *to) {
    to[0] = size.x, to[1] = size.y, to[2] = size.z;
  };
  launch.kernel = &kernel;
  copy(how.gridDim, launch.grid);
  copy(how.blockDim, launch.block);
  launch.sharedBytes = how.dynamicSmemBytes;
  launch.stream = how.stream;
  launch.arguments = arguments;
  launch.attributes = how.attrs;
  launch.attributeCount = how.numAttrs;
}

cudaStream_t orPerThread(cudaStream_t stream) {
  return stream ? stream : cudaStreamPerThread;
}

} // namespace

extern "C" {

cudaError_t __ckptLaunchKernelExC(const cudaLaunchConfig_t *how,
                                  const void *handle, void **arguments) {
  abi::Request *request = std::exchange(__ckpt_gpu_pending, nullptr);
  const abi::Kernel *kernel = detail::findKernel(handle);
  if (request && !kernel)
    return refuse({"?", request->launch.file, request->launch.line, {}},
                  "nothing is known of it; compile the file that defines it "
                  "with ckpt, into the same executable or library");
  if (!kernel || !how)
    return cudaLaunchKernelExC(how, handle, arguments);
  if (request) {
    describe(request->launch, *kernel, *how, arguments);
    return cudaError_t(request->run(&request->launch));
  }

  using detail::TimingGuard;
  bool isTimed = isPlanned(kernel) && kernel->isTimingOnly;
  TimingGuard timing =
      isTimed ? detail::timingGuardFor(handle) : TimingGuard::none;
  if (!isPlanned(kernel) || (isTimed && timing == TimingGuard::none) ||
      !how->gridDim.x || !how->gridDim.y || !how->gridDim.z)
    return cudaError_t(kernel->runtime.launch(how, handle, arguments));
  abi::Launch launch = {};
  describe(launch, *kernel, *how, arguments);
  launch.isTmr = timing == TimingGuard::tmr;
  return cudaError_t(kernel->planned(&launch));
}

cudaError_t __ckptLaunchKernel(const void *handle, dim3 grid, dim3 block,
                               void **arguments, size_t sharedBytes,
                               cudaStream_t stream) {
  cudaLaunchConfig_t how = {grid, block, sharedBytes, stream, nullptr, 0};
  return __ckptLaunchKernelExC(&how, handle, arguments);
}

cudaError_t __ckptLaunchCooperativeKernel(const void *handle, dim3 grid,
                                          dim3 block, void **arguments,
                                          size_t sharedBytes,
                                          cudaStream_t stream) {
  cudaLaunchAttribute cooperative = {};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t how = {grid, block, sharedBytes, stream, &cooperative, 1};
  return __ckptLaunchKernelExC(&how, handle, arguments);
}

cudaError_t __ckptLaunchKernelExC_ptsz(const cudaLaunchConfig_t *how,
                                       const void *handle, void **arguments) {
  cudaLaunchConfig_t own = how ? *how : cudaLaunchConfig_t();
  own.stream = orPerThread(own.stream);
  return __ckptLaunchKernelExC(how ? &own : nullptr, handle, arguments);
}

cudaError_t __ckptLaunchKernel_ptsz(const void *handle, dim3 grid, dim3 block,
                                    void **arguments, size_t sharedBytes,
                                    cudaStream_t stream) {
  return __ckptLaunchKernel(handle, grid, block, arguments, sharedBytes,
                            orPerThread(stream));
}

cudaError_t __ckptLaunchCooperativeKernel_ptsz(const void *handle, dim3 grid,
                                               dim3 block, void **arguments,
                                               size_t sharedBytes,
                                               cudaStream_t stream) {
  return __ckptLaunchCooperativeKernel(handle, grid, block, arguments,
                                       sharedBytes, orPerThread(stream));
}

void __ckpt_gpu_refuse_planned(const void *handle, const char *function) {
  if (const abi::Kernel *kernel = detail::findKernel(handle);
      isPlanned(kernel) && !kernel->isTimingOnly)
    refuse({kernel->name, "--ckpt-plan", 0, {}},
           std::string("the plan names it, but a launch by ") + function +
               " cannot be guarded; capture the launch, or take it out of the "
               "plan");
}
}
