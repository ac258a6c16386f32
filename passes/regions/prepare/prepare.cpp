// ckpt-prepare runs before any optimisation, while the IR still has the shape
// of the source. It reports misuse, lowers the markers and annotations, and
// stops the optimiser from assuming anything that a rollback makes false. It
// adds no backups, so the code in regions is optimised like any other.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-prepare

#include "regions/analysis/source_reads.h"
#include "regions/effects/table.h"
#include "regions/exposure.h"
#include "regions/frontend/markers.h"
#include "regions/locks/marks.h"
#include "regions/passes.h"
#include "regions/prepare/lower_regions.h"
#include "regions/prepare/rewind.h"
#include "support/diagnostics.h"
#include "support/llvm_compat.h"

#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ckpt {

static SmallVector<CallBase *> callsTo(Module &M, StringRef Name) {
  SmallVector<CallBase *> Calls;
  if (Function *F = M.getFunction(Name))
    for (User *U : F->users())
      if (calleeName(*U) == Name)
        Calls.push_back(cast<CallBase>(U));
  return Calls;
}

static SmallVector<Function *> functionsWithMarkers(Module &M) {
  SmallPtrSet<Function *, 8> Found;
  for (StringRef Name : {StartMarker, CommitMarker})
    for (CallBase *Call : callsTo(M, Name))
      Found.insert(Call->getFunction());
  return to_vector(make_filter_range(
      make_pointer_range(M), [&](Function *F) { return Found.contains(F); }));
}

static void foldVerdicts(Module &M) {
  for (CallBase *Call : callsTo(M, VerdictMarker)) {
    Call->replaceAllUsesWith(Call->getArgOperand(0));
    Call->eraseFromParent();
  }
}

/// A longjmp runs no code on its way, so the regions that it leaves are rolled
/// back where it lands.
static void catchLongjmps(Module &M) {
  for (StringRef Name : {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"})
    for (CallBase *Call : callsTo(M, Name)) {
      if (!isa<CallInst>(Call) || !Call->getType()->isIntegerTy() ||
          Call->arg_empty())
        continue;
      IRBuilder<> B(Call);
      Value *Token = rt::BeforeSetjmp.call(B);
      B.SetInsertPoint(Call->getNextNode());
      Value *Landed = B.CreateIsNotNull(Call);
      B.SetInsertPoint(
          SplitBlockAndInsertIfThen(Landed, B.GetInsertPoint(), false));
      rt::AfterLongjmp.call(B, {Token, Call->getArgOperand(0)});
    }
}

static void forbidInlining(Function &F) {
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
}

/// A program's own allocator must be seen to be called: its state is not rolled
/// back, but is told of each block.
static void keepAllocatorsApart(Module &M) {
  const EffectsTable &Table = EffectsTable::get(M);
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && Table.find(F))
      forbidInlining(F);
}

static void prepareFunction(Function &F, const Locals &All,
                            const PreservedLocals &Preserved) {
  std::optional<std::vector<SourceRegion>> Regions = shapeRegions(F);
  if (!Regions || Regions->empty())
    return;
  // Values in a coroutine are spilled to its frame by stores that the source
  // does not have, and that a rollback would undo.
  if (F.isPresplitCoroutine())
    return reportError(*Regions->front().Start, Regions->front().Start,
                       "a region cannot stand directly in a coroutine; use "
                       "ckpt::attempt, or move it to an ordinary function");
  if (wantsRewinding())
    return lowerRewindableRegions(F, *Regions, All, Preserved);
  lowerRegions(F, *Regions, All, Preserved);
}

static bool isSupportedTarget(const Module &M) {
  Triple Target = targetOf(M);
  return Target.str().empty() ||
         (Target.isOSLinux() && Target.isArch64Bit() &&
          Target.isLittleEndian() && !Target.isBPF() && !Target.isX32());
}

PreservedAnalyses PreparePass::run(Module &M, ModuleAnalysisManager &) {
  SmallVector<Function *> WithMarkers = functionsWithMarkers(M);
  if (!isSupportedTarget(M)) {
    if (!WithMarkers.empty())
      M.getContext().emitError("regions need a 64-bit little-endian Linux "
                               "target, and not " +
                               targetOf(M).str());
    claimModule(M, InstrumentedFlag);
    return PreservedAnalyses::all();
  }
  if (!claimModule(M, PreparedFlag))
    return PreservedAnalyses::all();

  markSourceReads(M);
  foldVerdicts(M);
  catchLongjmps(M);
  keepAllocatorsApart(M);
  lowerGlobalAnnotations(M);
  Locals All(M, WithMarkers);
  PreservedLocals Preserved = lowerLocalAnnotations(M);

  bool HasCoroutines =
      any_of(M, [](Function &F) { return F.isPresplitCoroutine(); });
  for (Function *F : WithMarkers) {
    prepareFunction(*F, All, Preserved);
    if (HasCoroutines)
      forbidInlining(*F);
  }
  addLockMarks(M);
  if (!WithMarkers.empty())
    exposeGlobals(M, WithMarkers);
  return PreservedAnalyses::none();
}

} // namespace ckpt
