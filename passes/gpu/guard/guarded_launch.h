// Emits the two halves of a guarded launch: the request at the launch site, and
// the answer in the kernel's stub.
#ifndef CKPT_PASSES_GPU_GUARD_GUARDED_LAUNCH_H
#define CKPT_PASSES_GPU_GUARD_GUARDED_LAUNCH_H

#include "gpu/guard/kernel_table.h"
#include "gpu/guard/plan.h"
#include "gpu/guard/pragma_site.h"

namespace ckpt {

/// Has the site ask its kernel's stub for a guard.
void emitRequest(const PragmaSite &Site, const KernelTable &Kernels);

/// Has the stub answer such requests. \p Description is its abi::Kernel.
void emitAnswer(const Stub &S, llvm::Constant *Description);

/// Emits the function for abi::Kernel::planned.
llvm::Function *emitPlannedLaunch(const Stub &S, const PlanEntry &Entry);

} // namespace ckpt

#endif
