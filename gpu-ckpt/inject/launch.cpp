// Chooses between a kernel and its injectable copy.

#include "runtime.h"

#include "../guard/resources.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace ckpt::inject {
namespace {

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void *, const Kernel *> kernels;
};

/// Never destroyed: a static destructor may launch a kernel.
Registry &registry() {
  static auto *instance = new Registry;
  return *instance;
}

/// CUDA refuses other shapes, and the program may expect it to.
bool hasValidShape(const Launch &launch) {
  dim3 grid = launch.how.gridDim, block = launch.how.blockDim;
  return launch.blockCount() != 0 && grid.x <= INT32_MAX &&
         std::max({grid.y, grid.z, block.x, block.y, block.z}) <= UINT16_MAX &&
         launch.blockSize() != 0 && launch.blockSize() <= 1024;
}

void noteDevice() {
  int device = 0;
  cudaDeviceProp properties = {};
  require(cudaGetDevice(&device), "use a GPU");
  require(cudaGetDeviceProperties(&properties, device), "use a GPU");
  std::snprintf(channel()->device, sizeof channel()->device, "%s",
                properties.name);
}

} // namespace

const Kernel *findKernel(const void *handle) {
  std::lock_guard lock(registry().mutex);
  auto found = registry().kernels.find(handle);
  return found == registry().kernels.end() ? nullptr : found->second;
}

void *mapped(void *memory, size_t bytes) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  // A reset of the device undoes the mapping, so ask each time.
  cudaPointerAttributes attributes = {};
  if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess)
    return nullptr;
  if (attributes.type == cudaMemoryTypeUnregistered)
    require(cudaHostRegister(memory, bytes,
                             cudaHostRegisterPortable | cudaHostRegisterMapped),
            "map host memory to the device");
  void *address = nullptr;
  return cudaHostGetDevicePointer(&address, memory, 0) == cudaSuccess ? address
                                                                      : nullptr;
}

bool Launch::isCaptured() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(how.stream, &status);
  return status != cudaStreamCaptureStatusNone;
}

cudaError_t Launch::runPlain() const {
  return cudaLaunchKernelExC(&how, kernel.plain, arguments);
}

cudaError_t Launch::runInjectable(Order order) const {
  // The program has raised the limit of the plain kernel only.
  if (cudaFuncAttributes plain = {};
      how.dynamicSmemBytes &&
      cudaFuncGetAttributes(&plain, kernel.plain) == cudaSuccess)
    cudaFuncSetAttribute(kernel.injectable,
                         cudaFuncAttributeMaxDynamicSharedMemorySize,
                         plain.maxDynamicSharedSizeBytes);
  std::vector<void *> all(arguments, arguments + kernel.argumentCount);
  all.push_back(&order);
  return cudaLaunchKernelExC(&how, kernel.injectable, all.data());
}

cudaError_t injectLaunch(const Launch &launch) {
  Channel &shared = *channel();
  if (launch.kernel.id != shared.victim)
    return launch.runPlain();

  Order order = {};
  order.launch = shared.victimLaunches++;
  order.model = shared.model;
  order.isPermanent = shared.isPermanent;
  order.faultCount = shared.faultCount;
  order.brokenSite = shared.faults[0].record.site;
  order.unit = shared.unit;
  order.brokenUnit = shared.faults[0].record.unit;
  order.brokenBits = shared.faults[0].random;
  order.firstBlock = shared.isPermanent ? 0 : UINT64_MAX;
  order.lastBlock = shared.isPermanent ? UINT64_MAX : 0;
  for (uint64_t i = 0; i < shared.faultCount; ++i)
    if (const Place &at = shared.faults[i].place; at.launch == order.launch) {
      uint64_t block = at.thread / launch.blockSize();
      order.firstBlock = std::min(order.firstBlock, block);
      order.lastBlock = std::max(order.lastBlock, block);
    }
  if (order.firstBlock > order.lastBlock)
    return launch.runPlain();

  auto *start =
      static_cast<char *>(mapped(&shared, offsetof(Channel, kernels)));
  if (!start) // An earlier fault has left a sticky error.
    return launch.runPlain();
  order.faults = reinterpret_cast<Fault *>(start + offsetof(Channel, faults));
  return launch.runInjectable(order);
}

} // namespace ckpt::inject

using namespace ckpt::inject;

void __ckpt_inject_add_kernel(const Kernel *kernel) {
  std::lock_guard lock(registry().mutex);
  registry().kernels[kernel->plain] = kernel;
}

extern "C" cudaError_t __ckpt_inject_launch(const cudaLaunchConfig_t *how,
                                            const void *handle,
                                            void **arguments) {
  const Kernel *kernel = channel() ? findKernel(handle) : nullptr;
  if (!kernel)
    return cudaLaunchKernelExC(how, handle, arguments);
  Launch launch = {*kernel, *how, arguments};
  if (!hasValidShape(launch))
    return launch.runPlain();

  ckpt::gpu::detail::RelaxedCapture relaxed;
  if (channel()->task == Task::Inject)
    return injectLaunch(launch);
  if (!channel()->device[0])
    noteDevice();
  return channel()->task == Task::Time ? timeLaunch(launch)
                                       : countLaunch(launch);
}
