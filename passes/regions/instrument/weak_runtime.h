// Lets a file that has no region link and run without the runtime.
//
// Only its instrumented clones need the runtime, and they run only if some
// other file has a region. So its references become weak, and the few calls
// that its ordinary code makes are skipped if they are null.
#ifndef CKPT_PASSES_REGIONS_INSTRUMENT_WEAK_RUNTIME_H
#define CKPT_PASSES_REGIONS_INSTRUMENT_WEAK_RUNTIME_H

#include "support/required_pass.h"

namespace ckpt {

/// Runs a pipeline that instruments the module. If the module did not need the
/// runtime before that, it does not afterwards.
struct WeakRuntimePass : RequiredPass<WeakRuntimePass> {
  explicit WeakRuntimePass(llvm::ModulePassManager Pipeline)
      : Pipeline(std::move(Pipeline)) {}
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
  llvm::ModulePassManager Pipeline;
};

} // namespace ckpt

#endif
