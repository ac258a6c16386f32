// Finds the kernels that a plan names, and routes their launches through a
// guard.
#ifndef CKPT_PASSES_GPU_GUARD_APPLY_PLAN_H
#define CKPT_PASSES_GPU_GUARD_APPLY_PLAN_H

#include "gpu/guard/kernel_table.h"
#include "gpu/guard/plan.h"
#include "gpu/guard/pragma_site.h"

namespace ckpt {

using PlannedKernels = llvm::DenseMap<const Stub *, PlanEntry>;

/// Finds the plan's kernels in \p M, reports those that cannot be guarded, and
/// leaves it to the linker to report those that no file has.
PlannedKernels matchPlan(llvm::Module &M, llvm::ArrayRef<PlanEntry> Plan,
                         const KernelTable &Kernels,
                         llvm::ArrayRef<PragmaSite> Sites);

/// Adds each other kernel that a plan could name, so that `ckpt inject` can
/// time it under a guard.
void addTimingGuards(const KernelTable &Kernels, PlannedKernels &Planned);

/// Sends each launch through the runtime, except those in the stubs of kernels
/// that are not \p Planned, unless the build injects faults.
void divertLaunches(llvm::Module &M, const KernelTable &Kernels,
                    const PlannedKernels &Planned);

/// Has the runtime refuse a planned kernel that is put into a graph by hand.
void refuseKernelNodes(llvm::Module &M);

} // namespace ckpt

#endif
