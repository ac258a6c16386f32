// The CUDA calls that describe and control the devices.

#include "devices.h"
#include "streams.h"
#include "symbols.h"
#include "workers.h"

#include <cstring>
#include <cuda_profiler_api.h>

using namespace ckpt::host;

static cudaDeviceProp properties() {
  cudaDeviceProp device = {};
  std::strcpy(device.name, "ckpt host executor");
  device.major = 8;
  device.totalGlobalMem = totalMemory();
  device.totalConstMem = 64 << 10;
  device.multiProcessorCount = int(std::max(coreCount(), Multiprocessors));
  device.warpSize = WarpSize;
  device.maxThreadsPerBlock = device.maxThreadsDim[0] =
      device.maxThreadsDim[1] = 1024;
  device.maxThreadsDim[2] = 64;
  device.maxThreadsPerMultiProcessor = 2048;
  device.maxBlocksPerMultiProcessor = 32;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.maxGridSize[0] = 0x7fffffff;
  device.maxGridSize[1] = device.maxGridSize[2] = 65535;
  device.sharedMemPerBlock = DefaultSharedBytes;
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor =
      MaxSharedBytes;
  device.unifiedAddressing = device.managedMemory = device.canMapHostMemory = 1;
  device.memoryPoolsSupported = device.cooperativeLaunch = 1;
  device.concurrentKernels = device.concurrentManagedAccess = 1;
  device.asyncEngineCount = device.hostRegisterSupported = 1;
  // A kernel can use any of the host's memory.
  device.pageableMemoryAccess = 1;
  device.l2CacheSize = 1 << 20;
  device.memPitch = INT32_MAX;
  device.textureAlignment = device.surfaceAlignment = 256;
  device.texturePitchAlignment = 32;
  return device;
}

static int valueOf(cudaDeviceAttr attribute) {
  cudaDeviceProp device = properties();
  const std::pair<cudaDeviceAttr, size_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, device.major},
      {cudaDevAttrMultiProcessorCount, device.multiProcessorCount},
      {cudaDevAttrCooperativeLaunch, device.cooperativeLaunch},
      {cudaDevAttrConcurrentKernels, device.concurrentKernels},
      {cudaDevAttrConcurrentManagedAccess, device.concurrentManagedAccess},
      {cudaDevAttrAsyncEngineCount, device.asyncEngineCount},
      {cudaDevAttrHostRegisterSupported, device.hostRegisterSupported},
      {cudaDevAttrPageableMemoryAccess, device.pageableMemoryAccess},
      {cudaDevAttrL2CacheSize, device.l2CacheSize},
      {cudaDevAttrTextureAlignment, device.textureAlignment},
      {cudaDevAttrMaxRegistersPerMultiprocessor, device.regsPerMultiprocessor},
      // Programs choose a device by its speed. This is nominal, in kilohertz.
      {cudaDevAttrClockRate, 1000000},
      {cudaDevAttrWarpSize, device.warpSize},
      {cudaDevAttrTotalConstantMemory, device.totalConstMem},
      {cudaDevAttrMaxThreadsPerBlock, device.maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor,
       device.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor,
       device.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxRegistersPerBlock, device.regsPerBlock},
      {cudaDevAttrMaxBlockDimX, device.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, device.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, device.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, device.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, device.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, device.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, device.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, device.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor,
       device.sharedMemPerMultiprocessor},
      {cudaDevAttrUnifiedAddressing, device.unifiedAddressing},
      {cudaDevAttrManagedMemory, device.managedMemory},
      {cudaDevAttrCanMapHostMemory, device.canMapHostMemory},
      {cudaDevAttrMemoryPoolsSupported, device.memoryPoolsSupported},
  };
  for (auto [known, value] : values)
    if (known == attribute)
      return value;
  return 0;
}

cudaError_t cudaGetDeviceCount(int *count) {
  return answer(count, settings().devices);
}
cudaError_t cudaGetDevice(int *device) { return answer(device, currentDevice); }

cudaError_t cudaSetDevice(int device) {
  if (!isDevice(device))
    return report(cudaErrorInvalidDevice);
  devices[currentDevice = device].isActive = true;
  return nothingToDo();
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  return isDevice(device) && isDevice(peer) ? answer(can, device != peer)
                                            : report(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  if (!isDevice(peer) || peer == currentDevice)
    return report(cudaErrorInvalidDevice);
  return devices[currentDevice].peers.fetch_or(1U << peer) >> peer & 1
             ? report(cudaErrorPeerAccessAlreadyEnabled)
             : nothingToDo();
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  if (!isDevice(peer))
    return report(cudaErrorInvalidDevice);
  devices[currentDevice].peers &= ~(1U << peer);
  return nothingToDo();
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *result, int device) {
  return isDevice(device) ? answer(result, properties())
                          : report(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int *result, cudaDeviceAttr attribute,
                                   int device) {
  return isDevice(device) ? answer(result, valueOf(attribute))
                          : report(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  for (int *bound : {least, greatest})
    if (bound)
      *bound = 0;
  return nothingToDo();
}

cudaError_t cudaRuntimeGetVersion(int *version) {
  return answer(version, CUDART_VERSION);
}
cudaError_t cudaDriverGetVersion(int *version) {
  return answer(version, CUDART_VERSION);
}

cudaError_t cudaSetDeviceFlags(unsigned) { return nothingToDo(); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return nothingToDo(); }
cudaError_t cudaDeviceSetLimit(cudaLimit, size_t) { return nothingToDo(); }

cudaError_t cudaCtxResetPersistingL2Cache() { return nothingToDo(); }
cudaError_t cudaDeviceGraphMemTrim(int) { return nothingToDo(); }
cudaError_t cudaProfilerStart() { return nothingToDo(); }
cudaError_t cudaProfilerStop() { return nothingToDo(); }

cudaError_t cudaDeviceSynchronize() {
  return apiCall([] {
    if (cudaError_t error = checkDeviceNotCapturing())
      return error;
    waitForDevice();
    return stickyError();
  });
}

cudaError_t cudaDeviceReset() {
  waitForDevice();
  resetStreams();
  releaseAll(currentDevice);
  devices[currentDevice].peers = 0;
  ++devices[currentDevice].resets;
  clearStickyError();
  return cudaSuccess;
}
