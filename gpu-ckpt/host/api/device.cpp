// The CUDA calls that describe and control the one device.

#include "streams.h"
#include "symbols.h"
#include "workers.h"

#include <cstring>

using namespace ckpt::host;

static cudaDeviceProp properties() {
  cudaDeviceProp device = {};
  std::strcpy(device.name, "ckpt host executor");
  device.major = 8;
  device.totalGlobalMem = totalMemory();
  device.totalConstMem = 64 << 10;
  device.multiProcessorCount = coreCount();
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
  device.memoryPoolsSupported = 1;
  return device;
}

static int valueOf(cudaDeviceAttr attribute) {
  cudaDeviceProp device = properties();
  const std::pair<cudaDeviceAttr, size_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, device.major},
      {cudaDevAttrMultiProcessorCount, device.multiProcessorCount},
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

cudaError_t cudaGetDeviceCount(int *count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int *device) { return answer(device, 0); }

cudaError_t cudaSetDevice(int device) {
  return device == 0 ? nothingToDo() : report(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *result, int device) {
  return device == 0 ? answer(result, properties())
                     : report(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int *result, cudaDeviceAttr attribute,
                                   int device) {
  return device == 0 ? answer(result, valueOf(attribute))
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

cudaError_t cudaDeviceSynchronize() { return apiCall(checkNotCapturing); }

cudaError_t cudaDeviceReset() {
  releaseAll();
  clearStickyError();
  return cudaSuccess;
}
