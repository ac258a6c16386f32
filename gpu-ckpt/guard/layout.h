// Turns outputs, which may overlap, into disjoint pieces, and gives each its
// place in a copy of them all.
#ifndef CKPT_GPU_GUARD_LAYOUT_H
#define CKPT_GPU_GUARD_LAYOUT_H

#include "spans.h"

#include <ckpt/gpu.hpp>

namespace ckpt::gpu::detail {

/// A copy keeps each address modulo this, which is what cudaMalloc promises.
constexpr size_t CopyAlignment = 256;

/// A run of outputs that overlap. It is contiguous in a copy too.
struct Range {
  char *data;
  size_t bytes;
  size_t offset; ///< In a copy.
};

/// Whole elements of one type within a range.
struct Piece : Range {
  size_t elementSize;
  Element element;
};

struct Layout {
  /// The outputs must not wrap around the address space.
  explicit Layout(std::vector<Output> outputs);
  explicit Layout(const Spans &spans);

  /// The range that holds `pointer`, or null.
  const Range *find(const void *pointer) const;

  std::vector<Range> ranges; ///< In order of address.
  std::vector<Piece> pieces;
  size_t bytes = 0;     ///< Of all ranges.
  size_t copyBytes = 0; ///< With padding; a multiple of CopyAlignment.
};

inline char *beginOf(const Output &output) {
  return static_cast<char *>(output.data);
}
inline char *endOf(const Output &output) {
  return beginOf(output) + output.count * output.element_size;
}
Spans spansOf(const std::vector<Output> &outputs);

} // namespace ckpt::gpu::detail

#endif
