// What CUDA knows of the memory at an address.
#ifndef CKPT_GPU_GUARD_ALLOCATIONS_H
#define CKPT_GPU_GUARD_ALLOCATIONS_H

#include "spans.h"

#include <optional>

namespace ckpt::gpu::detail {

struct Allocation {
  /// For virtual memory, this has each mapping that adjoins the one asked for.
  Span span;
  /// The addresses that are reserved for it, mapped or not.
  Span reserved;
  int device;
  /// Whether the current device can use it at these addresses.
  bool isAccessible;
};

std::optional<Allocation> allocationOf(const void *pointer);

/// Whether any of \p reach may be mapped in the reserved range of \p
/// allocation, beyond a gap.
bool mayBeMappedBeyondGap(const Allocation &allocation, const Spans &reach);

/// While this lives, the thread asks CUDA about each allocation only once.
class AllocationCache {
public:
  AllocationCache();
  AllocationCache(const AllocationCache &) = delete;
  ~AllocationCache();

  std::vector<Allocation> known;
};

} // namespace ckpt::gpu::detail

#endif
