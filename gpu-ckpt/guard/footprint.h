// The memory that one launch can touch through its pointer arguments.
#ifndef CKPT_GPU_GUARD_FOOTPRINT_H
#define CKPT_GPU_GUARD_FOOTPRINT_H

#include "../abi.h"
#include "spans.h"

namespace ckpt::gpu::detail {

struct Footprint {
  struct Reach {
    /// These may extend past the allocations, if a bounds test was not
    /// understood.
    Spans spans;
    /// Pointers through which anything in their allocations may be reached.
    std::vector<const void *> anywhereFrom;
    /// For each other access, its pointer and all between its ends.
    std::vector<std::pair<const void *, Span>> hulls;
  } reads, writes;
  /// The pointers through which it may write.
  std::vector<const void *> writers;
  /// The launch is certain to write each of these bytes.
  Spans mustWrite;

  /// The bytes that one access may reach, when they do not include the address
  /// in its pointer argument.
  struct Offset {
    const void *pointer;
    Span reached;
  };
  std::vector<Offset> offsets;
};

/// Evaluates the kernel's formulas. With none, it may do anything through each
/// of its pointers. This reads no clause of `launch`.
Footprint footprintOf(const abi::Launch &launch);

/// The pointer that is `offset` bytes into an argument.
char *pointerIn(const abi::Launch &launch, uint32_t argument, uint32_t offset);

} // namespace ckpt::gpu::detail

#endif
