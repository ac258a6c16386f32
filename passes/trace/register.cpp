#include "trace/trace.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<bool>
    Analyze("ckpt-analyze",
            cl::desc("Trace which protected elements a restart needs"));

void ckpt::registerTracing(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &MPM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name != "ckpt-trace")
          return false;
        MPM.addPass(TracePass());
        return true;
      });
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) {
        if (Analyze)
          MPM.addPass(TracePass());
      });
}
