// Has instrumented device code count its instructions and its traffic.
#ifndef CKPT_PASSES_GPU_INJECT_WORK_H
#define CKPT_PASSES_GPU_INJECT_WORK_H

#include "llvm/IR/Function.h"

namespace ckpt {

/// Has each block of \p F add to the Work of the inject::Thread that is the
/// last argument.
void countWork(llvm::Function &F);

} // namespace ckpt

#endif
