// The calls of CUDA's driver that manage virtual memory, or that say more of an
// address than the runtime does.

#include "devices.h"
#include "memory.h"
#include "streams.h"

#include <cstring>
#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace ckpt::host;

namespace {

constexpr size_t Granularity = 2 << 20;

/// Memory that may be mapped, at several addresses if need be.
struct Physical {
  int file, device;
  std::atomic<unsigned> references;
};

/// A context is the address of its device.
CUcontext contextOf(int device) {
  return reinterpret_cast<CUcontext>(&devices[device]);
}

char *bytesAt(CUdeviceptr address) { return reinterpret_cast<char *>(address); }

CUresult outcome(bool isRight, CallName name = __builtin_FUNCTION()) {
  trace(name);
  return isRight ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// Returns false if \p attribute is not known here.
bool describe(CUpointer_attribute attribute, void *result,
              CUdeviceptr address) {
  auto give = [&](auto value) {
    return std::memcpy(result, &value, sizeof value), true;
  };
  std::optional<Allocation> found = findAllocation(bytesAt(address));
  Allocation block = found.value_or(Allocation{});
  Reservation range = findReservation(bytesAt(address))
                          .value_or(Reservation{block.start, block.size});
  bool isPooled =
      block.origin == Allocation::Pool || block.origin == Allocation::Graph;
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return give(!found                             ? 0
                : block.type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST
                                                   : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return give(found && block.isAccessibleFrom(currentDevice) ? address : 0);
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return give(found ? block.device : cudaInvalidDeviceId);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return give(unsigned(block.type == cudaMemoryTypeManaged));
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    return give(unsigned(block.type == cudaMemoryTypeDevice &&
                         block.origin == Allocation::Malloc));
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return give(isPooled ? static_cast<void *>(&devices[block.device])
                         : nullptr);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return give(range.start);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return give(range.size);
  default:
    return false;
  }
}

} // namespace

CUresult cuInit(unsigned) { return outcome(true); }

CUresult cuDeviceGet(CUdevice *device, int number) {
  return outcome(isDevice(*device = number));
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
    return *value = 1, outcome(true);
  return CUresult(
      cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute), device));
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  return *text = cudaGetErrorString(cudaError_t(error)), CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return *context = contextOf(currentDevice), outcome(true);
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  const Device *device =
      context ? reinterpret_cast<Device *>(context) : &devices[currentDevice];
  *id = 1 + (device - devices) + MaxDevices * device->resets;
  return outcome(true);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags,
                                    int *isActive) {
  *flags = 0;
  *isActive = isDevice(device) && (device == 0 || devices[device].isActive);
  return outcome(isDevice(device));
}

CUresult cuPointerGetAttribute(void *result, CUpointer_attribute attribute,
                               CUdeviceptr address) {
  return outcome(findAllocation(bytesAt(address)) &&
                 describe(attribute, result, address));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes,
                                void **results, CUdeviceptr address) {
  bool areKnown = true;
  for (unsigned i = 0; i < count; ++i)
    areKnown &= describe(attributes[i], results[i], address);
  return outcome(areKnown);
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size,
                              CUdeviceptr address) {
  trace(__func__);
  std::optional<Allocation> block = findAllocation(bytesAt(address));
  // The manual promises nothing for managed memory, or for that of a pool.
  if (!block || (isStrict() && (block->type == cudaMemoryTypeManaged ||
                                block->origin == Allocation::Pool)))
    return CUDA_ERROR_NOT_FOUND;
  giveIfAsked(start, CUdeviceptr(block->start));
  giveIfAsked(size, block->size);
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *size,
                                       const CUmemAllocationProp *,
                                       CUmemAllocationGranularity_flags) {
  return *size = Granularity, outcome(true);
}

CUresult cuMemAddressReserve(CUdeviceptr *start, size_t size, size_t alignment,
                             CUdeviceptr hint, unsigned long long) {
  *start = size % Granularity
               ? 0
               : CUdeviceptr(reserve(size, std::max(alignment, Granularity),
                                     bytesAt(hint)));
  return outcome(*start);
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size) {
  return outcome(unreserve({bytesAt(start), size}));
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *how, unsigned long long) {
  if (size % Granularity || !isDevice(how->location.id))
    return outcome(false);
  int file = memfd_create("ckpt device memory", MFD_CLOEXEC);
  *handle =
      reinterpret_cast<uintptr_t>(new Physical{file, how->location.id, 1});
  return ftruncate(file, off_t(size)) == 0 ? outcome(true)
                                           : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  auto *memory = reinterpret_cast<Physical *>(handle);
  if (--memory->references == 0) {
    close(memory->file);
    delete memory;
  }
  return outcome(true);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle,
                                     void *address) {
  void *memory = findAllocation(address).value_or(Allocation{}).physical;
  if (memory) {
    ++static_cast<Physical *>(memory)->references;
    *handle = reinterpret_cast<uintptr_t>(memory);
  }
  return outcome(memory);
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long) {
  auto *memory = reinterpret_cast<Physical *>(handle);
  char *start = bytesAt(address);
  if ((address | size) % Granularity || offset || findAllocation(start) ||
      !findReservation(start) || !findReservation(start + size - 1) ||
      mmap(start, size, PROT_NONE, MAP_SHARED | MAP_FIXED, memory->file, 0) ==
          MAP_FAILED)
    return outcome(false);
  ++memory->references;
  enlist({start, size, cudaMemoryTypeDevice, Allocation::Mapped, memory->device,
          /*readers=*/0, memory});
  return outcome(true);
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size,
                        const CUmemAccessDesc *grants, size_t count) {
  for (char *at = bytesAt(address); at < bytesAt(address) + size;) {
    std::optional<Allocation> block = findAllocation(at);
    if (!block || !block->physical)
      return outcome(false);
    for (size_t i = 0; i < count; ++i) {
      unsigned bit = 1U << grants[i].location.id;
      block->readers =
          grants[i].flags ? block->readers | bit : block->readers & ~bit;
    }
    enlist(*block);
    at = block->start + block->size;
  }
  return outcome(true);
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  for (char *at = bytesAt(address); at < bytesAt(address) + size;) {
    std::optional<Allocation> block = findAllocation(at);
    if (!block || !block->physical || !release(at))
      return outcome(false);
    cuMemRelease(reinterpret_cast<uintptr_t>(block->physical));
    at += block->size;
  }
  return outcome(true);
}

cudaError_t
cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned,
                                 unsigned long long,
                                 cudaDriverEntryPointQueryResult *status) {
#define ENTRY(name)                                                            \
  {                                                                            \
    #name, reinterpret_cast<void *>(name)                                      \
  }
  const std::pair<const char *, void *> entries[] = {
      ENTRY(cuCtxGetCurrent),
      ENTRY(cuCtxGetId),
      ENTRY(cuDeviceGetAttribute),
      ENTRY(cuDevicePrimaryCtxGetState),
      ENTRY(cuMemAddressFree),
      ENTRY(cuMemAddressReserve),
      ENTRY(cuMemCreate),
      ENTRY(cuMemGetAddressRange),
      ENTRY(cuMemGetAllocationGranularity),
      ENTRY(cuMemMap),
      ENTRY(cuMemRelease),
      ENTRY(cuMemRetainAllocationHandle),
      ENTRY(cuMemSetAccess),
      ENTRY(cuMemUnmap),
      ENTRY(cuPointerGetAttribute),
      ENTRY(cuPointerGetAttributes)};
#undef ENTRY
  void *found = nullptr;
  for (auto [known, address] : entries)
    found = std::strcmp(name, known) == 0 ? address : found;
  giveIfAsked(status, found ? cudaDriverEntryPointSuccess
                            : cudaDriverEntryPointSymbolNotFound);
  return answer(function, found);
}
