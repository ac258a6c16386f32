// Prepares the kernels that device code launches, for the host executor.
#ifndef CKPT_PASSES_GPU_HOST_CHILDREN_H
#define CKPT_PASSES_GPU_HOST_CHILDREN_H

#include "llvm/IR/Module.h"

namespace ckpt {

/// Returns the kernels whose addresses device code takes. \p Device must not
/// have been retargeted yet.
llvm::SmallVector<llvm::Function *> findChildKernels(llvm::Module &Device);

/// Has device code pass a host::Child wherever it passed one of \p Kernels,
/// which must have been retargeted since they were found.
void describeChildKernels(llvm::ArrayRef<llvm::Function *> Kernels,
                          unsigned Architecture);

} // namespace ckpt

#endif
