// What code can get at, by following references from one global to another.
#ifndef CKPT_PASSES_SUPPORT_REACHABILITY_H
#define CKPT_PASSES_SUPPORT_REACHABILITY_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/GlobalValue.h"

namespace ckpt {

/// \p Roots, and all globals that they refer to, directly or not. An indirect
/// call takes in each function whose address is taken.
llvm::SetVector<llvm::GlobalValue *>
reachableFrom(llvm::ArrayRef<llvm::GlobalValue *> Roots);

} // namespace ckpt

#endif
