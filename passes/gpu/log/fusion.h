// Makes a kernel and its logging clone round alike.
#ifndef CKPT_PASSES_GPU_LOG_FUSION_H
#define CKPT_PASSES_GPU_LOG_FUSION_H

#include "llvm/IR/Function.h"

namespace ckpt {

/// Turns the sums that the back end would fuse with a product into calls of
/// llvm.fma. It fuses only within a basic block, and a clone's blocks are split
/// at each store, so the choice must be made before the kernel is cloned.
void fuseProducts(llvm::Function &Kernel);

} // namespace ckpt

#endif
