// The order of ckpt's passes. They join LLVM's pipeline at four points:
//
//   at its start           while the IR still has the shape of the source;
//   before the inliner     while each function has only one copy;
//   before the vectoriser  while loops are as simple as they will be;
//   at its end             so that backups hinder no other optimisation.
//
// Under -flto the last point moves to the link, after inlining across files.
// Each pass does nothing to a module that it is not for: the GPU passes, for
// one, act only on CUDA files. docs/internals.md follows a region through them.

#include "pipeline.h"

#include "regions/analysis/coverage.h"
#include "regions/backup.h"
#include "regions/instrument/library.h"
#include "regions/instrument/link_time.h"
#include "regions/instrument/weak_runtime.h"
#include "regions/options.h"
#include "regions/passes.h"
#include "support/llvm_compat.h"
#include "trace/trace.h"
#if CKPT_HAS_GPU_PASSES
#include "gpu/passes.h"
#endif

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace ckpt {

template <class Pass>
static void addFunctionPass(ModulePassManager &MPM, Pass P) {
  MPM.addPass(createModuleToFunctionPassAdaptor(std::move(P)));
}

//===----------------------------------------------------------------------===//
// Backups
//===----------------------------------------------------------------------===//

static void addBackups(ModulePassManager &MPM) {
  MPM.addPass(DistrustPurityPass(/*IsBeforeLink=*/false));
  MPM.addPass(PinBeforeCloningPass());
  MPM.addPass(InstrumentPass());
  if (verifiesCoverage())
    addFunctionPass(MPM, CoverageBaselinePass());
}

void addInstrumentation(ModulePassManager &MPM) {
  // These three do nothing if they have run already.
  MPM.addPass(CheckPurityPass());
  MPM.addPass(TagSharedCountsPass());
  MPM.addPass(PreparePass());
  addBackups(MPM);
}

void addAggregation(ModulePassManager &MPM) {
  MPM.addPass(LayOutGlobalsPass());
  addFunctionPass(MPM, PlaceBackupsPass(Placement::Aggregate));
}

static void addOptimizations(ModulePassManager &MPM, Optimizations Chosen) {
  if (Chosen.Hoist)
    MPM.addPass(SummarizeCallsPass());
  // Elimination goes first, while each backup still belongs to one store, and
  // again once the others have made backups that cover more.
  if (Chosen.Eliminate)
    addFunctionPass(MPM, PlaceBackupsPass(Placement::Eliminate));
  if (Chosen.Hoist)
    addFunctionPass(MPM, PlaceBackupsPass(Placement::Hoist));
  if (Chosen.Aggregate)
    addAggregation(MPM);
  if (Chosen.Eliminate && (Chosen.Hoist || Chosen.Aggregate))
    addFunctionPass(MPM, PlaceBackupsPass(Placement::Eliminate));
  // This has ckpt-first-writes and ckpt-open-lazily as its first two steps.
  if (Chosen.Inline)
    addFunctionPass(MPM, InlineBackupsPass());
}

//===----------------------------------------------------------------------===//
// Compiling a file
//===----------------------------------------------------------------------===//

static void addAtCompileStart(ModulePassManager &MPM) {
  if (buildsLibraryClones())
    MPM.addPass(PrepareLibraryPass());
  MPM.addPass(CheckPurityPass());
  MPM.addPass(RetainUsedPass());
  MPM.addPass(SkipRegionsPass());
#if CKPT_HAS_GPU_PASSES
  MPM.addPass(RedundantPass());
  MPM.addPass(HostExecutorPass());
  MPM.addPass(RegisterInjectablePass());
  MPM.addPass(UniformityRemarksPass());
#endif
  MPM.addPass(TagSharedCountsPass());
  MPM.addPass(PreparePass());
  if (tracesDataFlow())
    MPM.addPass(TracePass());
}

static void addBeforeCompileInliner(ModulePassManager &MPM) {
  MPM.addPass(PinBeforeInliningPass());
}

static void addBeforeCompileVectorizer(FunctionPassManager &FPM) {
  if (Optimizations::onCommandLine().Hoist)
    FPM.addPass(NoteRangesPass());
}

static void addAtCompileEnd(ModulePassManager &MPM) {
#if CKPT_HAS_GPU_PASSES
  addFunctionPass(MPM, HostUnmaskPass());
  MPM.addPass(LogClonesPass());
  // Faults strike the instructions that optimisation has left.
  MPM.addPass(InjectFaultsPass());
#endif
  if (listsUnknownCalls())
    MPM.addPass(ListCallsPass());
  if (defersToLink()) {
    MPM.addPass(DistrustPurityPass(/*IsBeforeLink=*/true));
    return MPM.addPass(DeferToLinkPass());
  }
  ModulePassManager Regions;
  addInstrumentation(Regions);
  addOptimizations(Regions, Optimizations::onCommandLine());
  if (weakensRuntime())
    return MPM.addPass(WeakRuntimePass(std::move(Regions)));
  MPM.addPass(std::move(Regions));
}

//===----------------------------------------------------------------------===//
// Linking with -flto or -flto=thin
//===----------------------------------------------------------------------===//

static void addAtLinkStart(ModulePassManager &MPM, bool IsFullLTO) {
  MPM.addPass(ResumeAtLinkPass());
  if (IsFullLTO && !FullLTOHasVectorizerStart)
    addFunctionPass(MPM, DistrustLoadsPass());
}

static void addBeforeLinkVectorizer(FunctionPassManager &FPM) {
  FPM.addPass(NoteRangesAtLinkPass());
}

/// The end of the link is one pass, since only the module knows its options.
PreservedAnalyses FinishAtLinkPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (!isDeferred(M))
    return PreservedAnalyses::all();
  ModulePassManager MPM;
  addBackups(MPM);
  addOptimizations(MPM, Optimizations::recordedIn(M));
  addFunctionPass(MPM, DropRangeNotesPass());
  return WeakRuntimePass(std::move(MPM)).run(M, MAM);
}

void extendDefaultPipelines(PassBuilder &PB) {
  // ThinLTO's link shares extension points with compilation, but not the first.
  auto IsCompiling = std::make_shared<bool>(false);
  PB.registerPipelineStartEPCallback([=](ModulePassManager &MPM, auto...) {
    *IsCompiling = true;
    addAtCompileStart(MPM);
  });
  PB.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &MPM, auto...) {
        *IsCompiling ? addBeforeCompileInliner(MPM)
                     : addAtLinkStart(MPM, /*IsFullLTO=*/false);
      });
  PB.registerVectorizerStartEPCallback([=](FunctionPassManager &FPM, auto...) {
    *IsCompiling ? addBeforeCompileVectorizer(FPM)
                 : addBeforeLinkVectorizer(FPM);
  });
  PB.registerOptimizerLastEPCallback([=](ModulePassManager &MPM, auto...) {
    *IsCompiling ? addAtCompileEnd(MPM) : MPM.addPass(FinishAtLinkPass());
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, auto...) {
        addAtLinkStart(MPM, /*IsFullLTO=*/true);
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &MPM, auto...) { MPM.addPass(FinishAtLinkPass()); });
}

//===----------------------------------------------------------------------===//
// opt -passes=ckpt
//===----------------------------------------------------------------------===//

namespace {
/// Runs a pipeline on the functions that have backups, and on no others.
struct OnInstrumented : RequiredPass<OnInstrumented> {
  FunctionPassManager Pipeline;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    return isInstrumented(F) ? Pipeline.run(F, FAM) : PreservedAnalyses::all();
  }
};
} // namespace

void addStandalonePipeline(ModulePassManager &MPM) {
  addInstrumentation(MPM);
  // ScalarEvolution cannot read the loops of unoptimised IR.
  OnInstrumented Canonicalize;
  cantFail(PassBuilder().parsePassPipeline(
      Canonicalize.Pipeline, "sroa,early-cse,simplifycfg,"
                             "loop-mssa(loop-rotate,licm),loop(indvars),"
                             "instsimplify"));
  addFunctionPass(MPM, std::move(Canonicalize));
  addOptimizations(MPM, Optimizations::onCommandLine());
}

} // namespace ckpt
