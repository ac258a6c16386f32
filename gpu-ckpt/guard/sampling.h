// Which part of its work a launch under `sample(f)` checks.
#ifndef CKPT_GPU_GUARD_SAMPLING_H
#define CKPT_GPU_GUARD_SAMPLING_H

#include "../abi.h"

namespace ckpt::gpu::detail {

/// `count` parts, from `first` on and wrapping around.
struct Sample {
  uint32_t first, count;
};

/// Returns the next sample of a launch whose work has this many parts. The
/// samples of one kernel at one place follow one another, and add up to the
/// launch's fraction, so some may be empty. The first never is, nor is one for
/// a launch that is captured.
Sample nextSample(const abi::Launch &launch, uint32_t parts, bool isCaptured);

} // namespace ckpt::gpu::detail

#endif
