// Warnings of a guard that may fail with no fault, or has a clause in vain.
// -Wno-pass-failed turns them off.
#ifndef CKPT_PASSES_GPU_GUARD_WARNINGS_H
#define CKPT_PASSES_GPU_GUARD_WARNINGS_H

#include "gpu/guard/kernel_table.h"
#include "gpu/guard/plan.h"
#include "gpu/guard/pragma_site.h"

namespace ckpt {

void warn(const llvm::Instruction &At, const llvm::Twine &Message);

/// Returns words that follow "because it".
std::string describeCause(const Variation &Varies);

/// \p S is null if the kernel is not known here.
void warnOfPragma(const PragmaSite &Site, const Stub *S);
void warnOfPlanned(const PlanEntry &Entry, const Stub &S);

} // namespace ckpt

#endif
