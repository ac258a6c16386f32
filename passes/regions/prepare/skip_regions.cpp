// A CUDA program is often linked by another compiler, and seldom has a region.
// So ckpt-nvcc leaves the code for regions out of each file that starts none.
// The drivers do the same under -femulated-tls, whose code cannot reach the
// log.

#include "regions/passes.h"
#include "support/ir_marks.h"
#include "support/runtime_function.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<bool> OnlyWhereUsed(
    "ckpt-regions-where-used",
    cl::desc("Instrument only a file that calls the interface of regions"));

namespace ckpt {

static bool isOfInterface(const Function &F) {
  StringRef Name = F.getName();
  return !Name.starts_with("__ckpt_redundant") &&
         !Name.starts_with("__ckpt_gpu") && isRuntimeName(Name);
}

PreservedAnalyses SkipRegionsPass::run(Module &M, ModuleAnalysisManager &) {
  // Each pass for regions leaves alone a module that has its flag.
  if (OnlyWhereUsed && none_of(M, isOfInterface))
    for (const char *Flag : {PreparedFlag, InstrumentedFlag})
      claimModule(M, Flag);
  return PreservedAnalyses::all();
}

} // namespace ckpt
