// Matches calls with the `trace` effects of the table of library functions.
#ifndef CKPT_PASSES_TRACE_LIBRARY_H
#define CKPT_PASSES_TRACE_LIBRARY_H

#include "regions/effects/effect.h"

#include "llvm/IR/InstrTypes.h"

namespace ckpt::trace {

/// Returns the effects of \p Call, or null unless the callee is a declaration
/// that has an entry, and the call has the types that the entry needs.
const TraceEffects *describe(const llvm::CallBase &Call);

/// Whether \p Described allocates or frees a block.
bool isAllocator(const TraceEffects &Described);

/// Whether \p Call is one of ckpt_save or ckpt_save_async.
bool isSave(const llvm::CallBase &Call);

/// Whether some hook of \p Described is given the argument \p Index.
bool usesArgument(const TraceEffects &Described, unsigned Index);

} // namespace ckpt::trace

#endif
