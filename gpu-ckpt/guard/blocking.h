// A guard whose votes the host reads, and whose retries it decides.
#ifndef CKPT_GPU_GUARD_BLOCKING_H
#define CKPT_GPU_GUARD_BLOCKING_H

#include "scheme.h"

namespace ckpt::gpu::detail {

/// Runs the guard to its end. The arguments must have been checked. It fills in
/// `report` even if it throws.
void runBlocking(Scheme &scheme, const Options &options, Report &report);

} // namespace ckpt::gpu::detail

#endif
