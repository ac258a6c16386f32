// Which part of the hardware a fault came from, and whether it keeps doing so.
#ifndef CKPT_GPU_GUARD_SUSPECTS_H
#define CKPT_GPU_GUARD_SUSPECTS_H

#include "kernels.h"

namespace ckpt::gpu::detail {

/// Fills in the units of `fault`, whose device is set, and counts it against
/// them.
void nameSuspects(Fault &fault, const Blame &blame);

/// Warns of a persistent fault, once for each device.
void warnOfPersistent(const Fault &fault);

} // namespace ckpt::gpu::detail

#endif
