// When the drivers link with -flto, they ask the linker to drop unused
// sections, and with them the clones that no region reaches. What a program has
// marked `used`, such as a version string, must outlast that.

#include "regions/passes.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static cl::opt<bool>
    RetainUsed("ckpt-retain-used",
               cl::desc("Keep what is marked 'used' from --gc-sections"));

PreservedAnalyses ckpt::RetainUsedPass::run(Module &M,
                                            ModuleAnalysisManager &) {
  SmallVector<GlobalValue *> Used;
  if (RetainUsed)
    collectUsedGlobalVariables(M, Used, /*CompilerUsed=*/true);
  if (Used.empty())
    return PreservedAnalyses::all();
  appendToUsed(M, Used);
  return PreservedAnalyses::none();
}
