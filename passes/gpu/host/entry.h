// Makes the function through which the host executor runs a kernel's threads.
#ifndef CKPT_PASSES_GPU_HOST_ENTRY_H
#define CKPT_PASSES_GPU_HOST_ENTRY_H

#include "llvm/IR/Module.h"

namespace ckpt {

/// Emits the entry of \p Kernel, and returns the host::Kernel that describes
/// it. \p Kernel must have been retargeted. \p Architecture is 80 for sm_80.
llvm::GlobalVariable *describeKernel(llvm::Function &Kernel,
                                     unsigned Architecture);

} // namespace ckpt

#endif
