// Emits an abi::Kernel for each kernel, and the code that hands them to the
// runtime.
#ifndef CKPT_PASSES_GPU_GUARD_DESCRIPTIONS_H
#define CKPT_PASSES_GPU_GUARD_DESCRIPTIONS_H

#include "gpu/guard/apply_plan.h"

namespace ckpt {

/// Returns the descriptions, in the order of the stubs.
llvm::SmallVector<llvm::Constant *>
describeKernels(llvm::Module &M, const KernelTable &Kernels,
                const PlannedKernels &Planned);

} // namespace ckpt

#endif
