// The memory that one guard looks after.
#ifndef CKPT_GPU_GUARD_EXTENTS_H
#define CKPT_GPU_GUARD_EXTENTS_H

#include "footprint.h"

#include <ckpt/gpu.hpp>

namespace ckpt::gpu::detail {

struct Extents {
  /// These are backed up and voted on.
  std::vector<Output> outputs;
  /// These bytes are checksummed and must not change, except those that are
  /// also outputs.
  Spans watched;
  /// Each execution writes these bytes, and reads none of them.
  Spans overwritten;
  /// Whether an output was cut into the rows of its footprint.
  bool hasRows = false;
  /// Whether a pointer argument may serve for an allocation that it is not in.
  bool hasDoubtfulPointer = false;
  /// This is empty unless the work is one launch.
  Footprint footprint;
};

/// What CKPT_GPU_CHECK_INPUTS asks for.
enum class Checking { none, inputs, all };
Checking checking();

/// Each of these returns the memory that a guard must back up and watch. It
/// throws an Error if its arguments are not valid.
Extents extentsOf(const std::vector<Output> &outputs,
                  const std::vector<Input> &inputs, const Options &options);
Extents extentsOf(const abi::Launch &launch, const Options &options);

} // namespace ckpt::gpu::detail

#endif
