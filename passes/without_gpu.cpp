// Takes the place of gpu/, host/, inject/ and uniform/, which need LLVM 22.
// The drivers refuse CUDA files then, so these have nothing to work on.

#include "passes.h"

using namespace llvm;

namespace ckpt {

void registerFaultInjection(PassBuilder &) {}
void registerUniformity(PassBuilder &) {}

PreservedAnalyses RedundantPass::run(Module &, ModuleAnalysisManager &) {
  return PreservedAnalyses::all();
}

PreservedAnalyses HostExecutorPass::run(Module &, ModuleAnalysisManager &) {
  return PreservedAnalyses::all();
}

PreservedAnalyses HostUnmaskPass::run(Function &, FunctionAnalysisManager &) {
  return PreservedAnalyses::all();
}

} // namespace ckpt
