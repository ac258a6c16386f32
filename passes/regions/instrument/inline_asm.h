// What can be told about inline assembly without understanding it.
#ifndef CKPT_PASSES_REGIONS_INSTRUMENT_INLINE_ASM_H
#define CKPT_PASSES_REGIONS_INSTRUMENT_INLINE_ASM_H

#include "llvm/IR/InstrTypes.h"

#include <optional>

namespace ckpt {

/// The memory operands that \p Call writes, with their sizes, or nothing if it
/// may write other memory too.
std::optional<llvm::SmallVector<std::pair<llvm::Value *, uint64_t>, 2>>
assemblyOutputs(const llvm::CallBase &Call);

/// Whether the assembly of \p F keeps it from being copied: it is the whole
/// function, or it defines a symbol that other code may use.
bool isPinnedByAssembly(const llvm::Function &F);

/// Gives new names to the labels in the assembly of \p Copy, a copy of a
/// function that is not pinned.
void renameAssemblyLabels(llvm::Function &Copy);

} // namespace ckpt

#endif
