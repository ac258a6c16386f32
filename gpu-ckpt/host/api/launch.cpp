// The CUDA calls that launch kernels and ask about them.

#include "grid.h"
#include "settings.h"
#include "streams.h"
#include "symbols.h"

#include <algorithm>
#include <string>

using namespace ckpt::host;

namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
};

/// The configurations that have been pushed. They form a stack, because
/// evaluating the arguments of one launch may make another.
thread_local std::vector<Configuration> pending;

/// A captured launch runs after the caller's arguments have gone.
class SavedArguments {
public:
  SavedArguments(const Kernel &kernel, void **arguments) {
    for (size_t i = 0; i < kernel.argumentCount; ++i) {
      const auto *bytes = static_cast<const char *>(arguments[i]);
      pointers.push_back(
          values.emplace_back(bytes, bytes + kernel.argumentSizes[i]).data());
    }
  }
  void **data() { return pointers.data(); }

private:
  std::vector<std::vector<char>> values;
  std::vector<void *> pointers;
};

/// A kernel is loaded when it is first used, as CUDA's are.
template <class Body> cudaError_t withKernel(const void *handle, Body body) {
  LoadedKernel *kernel = findKernel(handle);
  if (kernel && !kernel->isLoaded.exchange(true))
    spendLoadTime();
  return kernel ? body(*kernel) : cudaErrorInvalidDeviceFunction;
}

cudaError_t launch(const cudaKernelNodeParams &how, bool isCooperative,
                   cudaStream_t stream, CallName name = __builtin_FUNCTION()) {
  std::string call = name;
  if (LoadedKernel *kernel = settings().traces ? findKernel(how.func) : nullptr)
    call += ", " + std::to_string(how.gridDim.x) + " blocks of " +
            kernel->code->name;
  auto body = [&] {
    if (deviceOf(stream) != currentDevice)
      return cudaErrorInvalidResourceHandle;
    Task task;
    cudaError_t error = kernelTask(how, isCooperative, task);
    // A launch that fails ends the capture that it was meant for.
    if (error && isStrict() && markOf(stream).isCaptured())
      synchronize(stream);
    return error ? error : submit(stream, task);
  };
  return apiCall(body, call.c_str());
}

} // namespace

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block,
                                                size_t shared,
                                                cudaStream_t stream) {
  pending.push_back({grid, block, shared, stream});
  return 0;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block,
                                                  size_t *shared,
                                                  cudaStream_t *stream) {
  Configuration next = {dim3(0), dim3(0), 0, nullptr};
  if (!pending.empty()) {
    next = pending.back();
    pending.pop_back();
  }
  *grid = next.grid, *block = next.block, *shared = next.shared,
  *stream = next.stream;
  return cudaSuccess;
}

cudaError_t ckpt::host::kernelTask(const cudaKernelNodeParams &launch,
                                   bool isCooperative, Task &task) {
  return withKernel(launch.func, [&](const LoadedKernel &kernel) {
    Grid grid = {launch.gridDim, launch.blockDim, launch.sharedMemBytes,
                 isCooperative};
    if (!grid.hasValidShape())
      return cudaErrorInvalidConfiguration;
    if (grid.dynamicShared > kernel.maxDynamicShared)
      return cudaErrorInvalidValue;
    if (isCooperative && !grid.fitsAtOnce())
      return cudaErrorCooperativeLaunchTooLarge;
    auto saved =
        std::make_shared<SavedArguments>(*kernel.code, launch.kernelParams);
    task = {cudaGraphNodeTypeKernel,
            [=, code = kernel.code, device = currentDevice] {
              DeviceAccess access(device);
              runGrid(*code, grid, saved->data());
            }};
    return cudaSuccess;
  });
}

static cudaKernelNodeParams parametersOf(const void *function, dim3 grid,
                                         dim3 block, void **arguments,
                                         size_t shared) {
  return {const_cast<void *>(function),
          grid,
          block,
          unsigned(std::min<size_t>(shared, UINT32_MAX)),
          arguments,
          nullptr};
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block,
                             void **arguments, size_t shared,
                             cudaStream_t stream) {
  return launch(parametersOf(function, grid, block, arguments, shared), false,
                stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid,
                                        dim3 block, void **arguments,
                                        size_t shared, cudaStream_t stream) {
  return launch(parametersOf(function, grid, block, arguments, shared), true,
                stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *how,
                                const void *function, void **arguments) {
  if (!how)
    return report(cudaErrorInvalidValue);
  bool isCooperative = false;
  // The other attributes are hints, or need clusters, which are refused.
  for (unsigned i = 0; i < how->numAttrs; ++i)
    if (how->attrs[i].id == cudaLaunchAttributeCooperative)
      isCooperative = how->attrs[i].val.cooperative;
  return launch(parametersOf(function, how->gridDim, how->blockDim, arguments,
                             how->dynamicSmemBytes),
                isCooperative, how->stream);
}

cudaError_t cudaFuncSetAttribute(const void *function,
                                 cudaFuncAttribute attribute, int value) {
  auto set = [&](LoadedKernel &kernel) {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      return cudaSuccess;
    if (value < 0 || value + kernel.code->staticSharedBytes > MaxSharedBytes)
      return cudaErrorInvalidValue;
    kernel.maxDynamicShared = value;
    return cudaSuccess;
  };
  return apiCall([&] { return withKernel(function, set); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes,
                                  const void *function) {
  auto get = [&](const LoadedKernel &kernel) {
    cudaFuncAttributes found = {};
    found.ptxVersion = found.binaryVersion = int(kernel.code->architecture);
    found.sharedSizeBytes = kernel.code->staticSharedBytes;
    found.maxThreadsPerBlock = MaxThreadsPerBlock;
    found.maxDynamicSharedSizeBytes = kernel.maxDynamicShared;
    giveIfAsked(attributes, found);
    return attributes ? cudaSuccess : cudaErrorInvalidValue;
  };
  return apiCall([&] { return withKernel(function, get); });
}

cudaError_t cudaFuncSetCacheConfig(const void *, cudaFuncCache) {
  return nothingToDo();
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                   const void *,
                                                                   int, size_t,
                                                                   unsigned) {
  return answer(blocks, 1);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                          const void *, int,
                                                          size_t) {
  return answer(blocks, 1);
}
