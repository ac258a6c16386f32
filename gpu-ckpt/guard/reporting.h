// What a guard tells the rest of the program: its verdict, faults and failures.
#ifndef CKPT_GPU_GUARD_REPORTING_H
#define CKPT_GPU_GUARD_REPORTING_H

#include "kernels.h"

namespace ckpt::gpu::detail {

/// Completes a report whose counts are filled in.
void giveVerdict(Report &report, bool hasMajority);

/// Calls the fault callback, if `tally` shows any dissent.
void announceFault(const char *name, int device, const Tally &tally);

void announceFailure(const Failure &failure);

} // namespace ckpt::gpu::detail

#endif
