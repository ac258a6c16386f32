// The driver's manual defines cuMemGetAddressRange for cuMemAlloc, and for
// virtual memory, where it gives one mapping. It defines the RANGE attributes
// for all memory, but for virtual memory they give what is reserved.

#include "allocations.h"

#include "driver.h"

#include <cassert>

namespace ckpt::gpu::detail {
namespace {

/// No mapping is smaller than this, or less aligned.
constexpr uintptr_t Granularity = 2 << 20;
/// A search for mappings gives up after this many addresses.
constexpr size_t MaxProbes = 4096;

thread_local AllocationCache *openCache;

/// Returns an empty span if the driver knows no mapping there.
Span mappingAt(uintptr_t address) {
  CUdeviceptr begin = 0;
  size_t bytes = 0;
  if (driver().getMapping(&begin, &bytes, address) != CUDA_SUCCESS ||
      address - begin >= bytes)
    return {};
  return {uintptr_t(begin), uintptr_t(begin + bytes)};
}

bool isVirtual(uintptr_t address) {
  CUmemGenericAllocationHandle handle = 0;
  return driver().retainHandle(&handle, reinterpret_cast<void *>(address)) ==
             CUDA_SUCCESS &&
         driver().releaseHandle(handle) == CUDA_SUCCESS;
}

/// An array that has grown may go on into another reservation.
Span withNeighbours(Span span, Span reserved, bool crossesReservations) {
  auto neighbourAt = [&](uintptr_t address) {
    return reserved.holds(reinterpret_cast<void *>(address)) ||
                   (crossesReservations && isVirtual(address))
               ? mappingAt(address)
               : Span();
  };
  for (Span next; (next = neighbourAt(span.end)).bytes();)
    span.end = next.end;
  for (Span previous; (previous = neighbourAt(span.begin - 1)).bytes();)
    span.begin = previous.begin;
  return span;
}

std::optional<Allocation> ask(uintptr_t address) {
  unsigned type = 0, isManaged = 0, isPlain = 0;
  int device = 0;
  CUdeviceptr onDevice = 0, begin = 0;
  size_t bytes = 0;
  void *pool = nullptr;
  CUpointer_attribute names[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
      CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  void *values[] = {&type,     &isManaged, &isPlain, &device,
                    &onDevice, &begin,     &bytes,   &pool};
  // The driver's errors have the numbers of the runtime's.
  check(cudaError_t(
            driver().getAttributes(std::size(names), names, values, address)),
        "look up a pointer");
  if (type == 0)
    return std::nullopt;

  Span reserved = {uintptr_t(begin), uintptr_t(begin + bytes)};
  Span span = mappingAt(address);
  bool mayHaveParts = isManaged || pool;
  bool hasMappings = !isPlain && !mayHaveParts && isVirtual(address);
  if (!span.bytes() && !hasMappings)
    span = reserved;
  else if (mayHaveParts || hasMappings)
    span = withNeighbours(span, reserved, hasMappings);
  if (!span.holds(reinterpret_cast<void *>(address)))
    return std::nullopt;
  return Allocation{span, hasMappings ? reserved : span, device,
                    onDevice == address};
}

} // namespace

AllocationCache::AllocationCache() {
  assert(!openCache && "the caches of two guards would nest");
  openCache = this;
}

AllocationCache::~AllocationCache() { openCache = nullptr; }

std::optional<Allocation> allocationOf(const void *pointer) {
  for (size_t i = 0; openCache && i < openCache->known.size(); ++i)
    if (openCache->known[i].span.holds(pointer))
      return openCache->known[i];
  std::optional<Allocation> found =
      pointer ? ask(uintptr_t(pointer)) : std::nullopt;
  if (found && openCache)
    openCache->known.push_back(*found);
  return found;
}

bool mayBeMappedBeyondGap(const Allocation &allocation, const Spans &reach) {
  size_t probes = 0;
  for (Span span :
       without(common(reach, {allocation.reserved}), {allocation.span}))
    for (uintptr_t at = span.begin; at < span.end;
         at += Granularity - at % Granularity)
      if (++probes > MaxProbes || mappingAt(at).bytes())
        return true;
  return false;
}

} // namespace ckpt::gpu::detail
