// The CUDA calls that allocate memory and ask about it.

#include "devices.h"
#include "streams.h"
#include "symbols.h"

#include <algorithm>
#include <utility>

using namespace ckpt::host;

/// Every handle of a memory pool refers to the same pool.
struct CUmemPoolHandle_st {};
static CUmemPoolHandle_st thePool;

static cudaError_t obtain(void **result, size_t size, cudaMemoryType type,
                          Allocation::Origin origin) {
  if (!result)
    return cudaErrorInvalidValue;
  *result = size ? allocate(size, type, origin, currentDevice) : nullptr;
  return *result || !size ? cudaSuccess : cudaErrorMemoryAllocation;
}

static cudaError_t obtainNow(void **result, size_t size, cudaMemoryType type,
                             CallName name = __builtin_FUNCTION()) {
  auto body = [&] {
    cudaError_t error = checkNotCapturing();
    return error ? error : obtain(result, size, type, Allocation::Malloc);
  };
  return apiCall(body, name);
}

/// The memory of a graph is freed with the graph.
static void releaseUnlessOfGraph(const Allocation &block) {
  if (block.origin != Allocation::Graph)
    release(block.start);
}

/// Freeing waits for the device.
static cudaError_t giveBack(void *start, bool isHost, bool isBorrowed = false) {
  if (cudaError_t error = isStrict() ? checkNotCapturing() : cudaSuccess)
    return error;
  if (!start)
    return cudaSuccess;
  std::optional<Allocation> block = findAllocation(start);
  if (!block || block->start != start || block->physical ||
      block->origin == Allocation::Imported ||
      (block->type == cudaMemoryTypeHost) != isHost ||
      (block->origin == Allocation::Borrowed) != isBorrowed)
    return cudaErrorInvalidValue;
  int caller = std::exchange(currentDevice, block->device);
  waitForDevice();
  currentDevice = caller;
  releaseUnlessOfGraph(*block);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **result, size_t size) {
  return obtainNow(result, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocPitch(void **result, size_t *pitch, size_t width,
                            size_t height) {
  // Rows are padded, as on a GPU, so that a program must use the pitch.
  constexpr size_t PitchAlignment = 512;
  size_t row = roundUp(width, PitchAlignment), size;
  if (!pitch || __builtin_mul_overflow(row, height, &size))
    return report(cudaErrorInvalidValue);
  *pitch = row;
  return cudaMalloc(result, size);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *result, cudaExtent extent) {
  *result = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&result->ptr, &result->pitch, extent.width,
                         extent.height * extent.depth);
}

cudaError_t cudaMallocManaged(void **result, size_t size, unsigned) {
  return obtainNow(result, size, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocHost(void **result, size_t size) {
  return obtainNow(result, size, cudaMemoryTypeHost);
}

cudaError_t cudaHostAlloc(void **result, size_t size, unsigned) {
  return cudaMallocHost(result, size);
}

cudaError_t cudaHostRegister(void *start, size_t size, unsigned) {
  return apiCall([&] {
    enlist({static_cast<char *>(start), size, cudaMemoryTypeHost,
            Allocation::Borrowed, currentDevice});
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void *start) {
  return apiCall(
      [&] { return giveBack(start, /*isHost=*/true, /*isBorrowed=*/true); });
}

cudaError_t cudaHostGetDevicePointer(void **result, void *address, unsigned) {
  return findAllocation(address) ? answer(result, address)
                                 : report(cudaErrorInvalidValue);
}

cudaError_t cudaFree(void *start) {
  return apiCall([&] { return giveBack(start, /*isHost=*/false); });
}

cudaError_t cudaFreeHost(void *start) {
  return apiCall([&] { return giveBack(start, /*isHost=*/true); });
}

cudaError_t cudaMallocAsync(void **result, size_t size, cudaStream_t stream) {
  return apiCall([&] {
    Mark end = markOf(stream);
    cudaError_t error = submit(stream, {cudaGraphNodeTypeMemAlloc, {}});
    if (!error)
      error = obtain(result, size, cudaMemoryTypeDevice,
                     end.isCaptured() ? Allocation::Graph : Allocation::Pool);
    // A graph uses the same addresses in each launch.
    if (!error && end.isCaptured())
      end.capture->graph->owned.emplace_back(*result, release);
    return error;
  });
}

cudaError_t cudaMallocFromPoolAsync(void **result, size_t size, cudaMemPool_t,
                                    cudaStream_t stream) {
  return cudaMallocAsync(result, size, stream);
}

cudaError_t cudaFreeAsync(void *start, cudaStream_t stream) {
  return apiCall([&] {
    std::optional<Allocation> block = findAllocation(start);
    if (!block || block->start != start ||
        block->origin >= Allocation::Borrowed)
      return start ? cudaErrorInvalidValue : cudaSuccess;
    return submit(stream, {cudaGraphNodeTypeMemFree,
                           [block = *block] { releaseUnlessOfGraph(block); }});
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *) {
  spendLoadTime();
  return answer(pool, &thePool);
}
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int) {
  return answer(pool, &thePool);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int) {
  return answer(pool, &thePool);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t) { return nothingToDo(); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return nothingToDo(); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) {
  return nothingToDo();
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  if (cudaError_t error = answer(total, totalMemory()))
    return error;
  return answer(free, *total - std::min(*total, usedMemory()));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes,
                                     const void *address) {
  cudaPointerAttributes found = {};
  std::optional<Allocation> block = findAllocation(address);
  found.type = block ? block->type : cudaMemoryTypeUnregistered;
  found.device = block ? block->device : cudaInvalidDeviceId;
  if (block && block->isAccessibleFrom(currentDevice))
    found.devicePointer = const_cast<void *>(address);
  if (found.type != cudaMemoryTypeDevice)
    found.hostPointer = const_cast<void *>(address);
  return answer(attributes, found);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
  std::optional<Allocation> variable = findVariable(symbol);
  return variable ? answer(address, variable->start)
                  : report(cudaErrorInvalidSymbol);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  std::optional<Allocation> variable = findVariable(symbol);
  return variable ? answer(size, variable->size)
                  : report(cudaErrorInvalidSymbol);
}
