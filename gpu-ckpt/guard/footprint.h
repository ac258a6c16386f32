// The memory that one launch can touch through its pointer arguments.
#ifndef CKPT_GPU_GUARD_FOOTPRINT_H
#define CKPT_GPU_GUARD_FOOTPRINT_H

#include "../abi.h"
#include "spans.h"

namespace ckpt::gpu::detail {

struct Footprint {
  struct Reach {
    /// May go past the allocations, where a test is not understood.
    Spans spans;
    /// Pointers through which anything in their allocations may be reached.
    std::vector<const void *> anywhereFrom;
  } reads, writes;
  /// Each of these bytes is written.
  Spans surelyWritten;

  /// All that one access may reach, if that leaves out its pointer.
  struct Offset {
    const void *pointer;
    Span reached;
  };
  std::vector<Offset> offsets;
};

/// Needs only the grid, block and arguments of `launch`.
Footprint footprintOf(const abi::Kernel &kernel, const abi::Launch &launch);

/// The pointer that is `offset` bytes into an argument.
char *pointerIn(const abi::Launch &launch, uint32_t argument, uint32_t offset);

} // namespace ckpt::gpu::detail

#endif
