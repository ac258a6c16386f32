// Registers the passes with opt and with Clang's pipeline.

#include "instrument/library.h"
#include "passes.h"
#include "support/backup.h"
#include "support/llvm_compat.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

#include <dlfcn.h>

using namespace llvm;
using namespace ckpt;

namespace {

enum Optimization { None, Inline, Hoist, Aggregate, RBE };

cl::bits<Optimization> Chosen(
    "ckpt-passes", cl::CommaSeparated,
    cl::desc("The backup optimisations to run (default: all)"),
    cl::values(clEnumValN(None, "none", "No optimisation"),
               clEnumValN(Inline, "inline", "Inline the fast paths"),
               clEnumValN(Hoist, "hoist", "Move backups out of loops"),
               clEnumValN(Aggregate, "aggregate", "Merge adjacent backups"),
               clEnumValN(RBE, "rbe", "Remove redundant backups")));

bool isChosen(Optimization Which) {
  return Chosen.getNumOccurrences() == 0 || Chosen.isSet(Which);
}

/// Runs a pipeline on the functions that have backups, and on no others.
struct OnInstrumented : RequiredPass<OnInstrumented> {
  FunctionPassManager Pipeline;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    return isInstrumented(F) ? Pipeline.run(F, FAM) : PreservedAnalyses::all();
  }
};

struct PrepareStandIns : RequiredPass<PrepareStandIns> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    prepareStandIns(M);
    return PreservedAnalyses::none();
  }
};

template <class Pass> void addFunctionPass(ModulePassManager &MPM, Pass P) {
  MPM.addPass(createModuleToFunctionPassAdaptor(std::move(P)));
}

void addInstrumentation(ModulePassManager &MPM) {
  MPM.addPass(PreparePass());
  MPM.addPass(InstrumentPass());
}

void addOptimizations(ModulePassManager &MPM) {
  // Elimination goes first, while each backup still belongs to one store, and
  // again once the others have made backups that cover more.
  if (isChosen(RBE))
    addFunctionPass(MPM, RBEPass());
  if (isChosen(Hoist))
    addFunctionPass(MPM, HoistPass());
  if (isChosen(Aggregate))
    MPM.addPass(AggregatePass());
  if (isChosen(RBE) && (isChosen(Hoist) || isChosen(Aggregate)))
    addFunctionPass(MPM, RBEPass());
  if (isChosen(Inline))
    addFunctionPass(MPM, InlineBackupsPass());
}

/// The whole job on unoptimised IR, whose loops the analyses cannot yet read.
void addStandalonePipeline(PassBuilder &PB, ModulePassManager &MPM) {
  addInstrumentation(MPM);
  OnInstrumented Canonicalize;
  cantFail(PB.parsePassPipeline(Canonicalize.Pipeline,
                                "sroa,early-cse,simplifycfg,"
                                "loop-mssa(loop-rotate,licm),loop(indvars),"
                                "instsimplify"));
  addFunctionPass(MPM, std::move(Canonicalize));
  addOptimizations(MPM);
}

bool parseFunctionPass(StringRef Name, FunctionPassManager &FPM) {
  if (Name == "ckpt-rbe")
    FPM.addPass(RBEPass());
  else if (Name == "ckpt-hoist")
    FPM.addPass(HoistPass());
  else if (Name == "ckpt-inline")
    FPM.addPass(InlineBackupsPass());
  else
    return false;
  return true;
}

bool parseModulePass(PassBuilder &PB, StringRef Name, ModulePassManager &MPM) {
  if (Name == "ckpt")
    addStandalonePipeline(PB, MPM);
  else if (Name == "ckpt-redundant")
    MPM.addPass(RedundantPass());
  else if (Name == "ckpt-prepare")
    MPM.addPass(PreparePass());
  else if (Name == "ckpt-instrument")
    addInstrumentation(MPM);
  else if (Name == "ckpt-aggregate")
    MPM.addPass(AggregatePass());
  else if (FunctionPassManager FPM; parseFunctionPass(Name, FPM))
    addFunctionPass(MPM, std::move(FPM));
  else
    return false;
  return true;
}

void registerCallbacks(PassBuilder &PB) {
  // The plugin may have been named twice.
  if (ModulePassManager Probe;
      !errorToBool(PB.parsePassPipeline(Probe, "ckpt")))
    return;

  using Elements = ArrayRef<PassBuilder::PipelineElement>;
  PB.registerPipelineParsingCallback(
      [&PB](StringRef Name, ModulePassManager &MPM, Elements) {
        return parseModulePass(PB, Name, MPM);
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &FPM, Elements) {
        return parseFunctionPass(Name, FPM);
      });

  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(RedundantPass());
        if (standsInForLibrary())
          MPM.addPass(PrepareStandIns());
        MPM.addPass(HostExecutorPass());
        MPM.addPass(PreparePass());
      });
  PB.registerVectorizerStartEPCallback(
      [](FunctionPassManager &FPM, OptimizationLevel) {
        if (isChosen(Hoist))
          FPM.addPass(ForeseePass());
      });
  // Backups go in last, so they stand in the way of no other optimisation.
  PB.registerOptimizerLastEPCallback([](ModulePassManager &MPM, auto...) {
    addFunctionPass(MPM, HostUnmaskPass());
    addInstrumentation(MPM);
    addOptimizations(MPM);
  });

  registerFaultInjection(PB);
  registerUniformity(PB);
  registerTracing(PB);
}

/// `opt -load` only opens a library. This has opt take it for a plugin too.
const bool IsAnnouncedToOpt = [] {
  cl::Option *Plugins = cl::getRegisteredOptions().lookup("load-pass-plugin");
  Dl_info Self;
  return Plugins && dladdr(&Chosen, &Self) &&
         !Plugins->addOccurrence(0, Plugins->ArgStr, Self.dli_fname);
}();

} // namespace

extern "C" [[gnu::visibility("default")]] PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ckpt", CKPT_VERSION, registerCallbacks};
}
