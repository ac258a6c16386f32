// Places globals side by side when regions back them up together.
#ifndef CKPT_PASSES_OPTIMIZE_GLOBAL_LAYOUT_H
#define CKPT_PASSES_OPTIMIZE_GLOBAL_LAYOUT_H

#include "optimize/runs.h"

#include "llvm/ADT/MapVector.h"

namespace ckpt {

using RunsByFunction = llvm::MapVector<llvm::Function *, std::vector<Run>>;

/// Returns whether any global moved.
bool layOutGlobals(llvm::Module &M, const RunsByFunction &Runs,
                   llvm::FunctionAnalysisManager &FAM);

} // namespace ckpt

#endif
