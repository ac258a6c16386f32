// What the threads of a block give one another. A clone signs that as well as
// its stores. If only the total of a count were signed, a broken lane could
// make the same wrong one in each execution.
#ifndef CKPT_PASSES_GPU_LOG_HANDOVERS_H
#define CKPT_PASSES_GPU_LOG_HANDOVERS_H

#include "gpu/log/survey.h"

namespace ckpt {

/// A number that goes into shared memory, a barrier or an operation of a warp.
struct Handover {
  llvm::Instruction *At;
  llvm::Use *What;
};

/// Returns the handovers that are the same in every execution with no fault.
llvm::SmallVector<Handover> findHandovers(llvm::Function &Kernel,
                                          const PointerOrigins &Pointers,
                                          const LogSurvey &Survey);

} // namespace ckpt

#endif
