// A run is a sequence of backups that always execute together, so that any of
// them may be taken where the first one is.
#ifndef CKPT_PASSES_OPTIMIZE_RUNS_H
#define CKPT_PASSES_OPTIMIZE_RUNS_H

#include "support/backup.h"

#include "llvm/IR/PassManager.h"

namespace ckpt {

using Run = llvm::SmallVector<Backup, 4>;

/// Only whole backups of constant size are in runs.
std::vector<Run> findRuns(llvm::Function &F,
                          llvm::FunctionAnalysisManager &FAM);

} // namespace ckpt

#endif
