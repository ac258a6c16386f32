// ckpt-instrument makes everything that a region runs undoable:
//
//  - Each write in a region gets a backup before it.
//  - Each call in a region goes to the callee's instrumented clone, in which
//    all code counts as being in a region. A clone in another module is reached
//    through a slot, and one behind a pointer is looked up.
//  - A call whose callee writes only to short-lived locals stays as it is.
//  - A call to a function that a table describes gets that description applied.
//  - Anything else tells the runtime that a rollback would not be exact.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-instrument

#include "regions/analysis/open_regions.h"
#include "regions/backup.h"
#include "regions/effects/apply.h"
#include "regions/exposure.h"
#include "regions/image_tables.h"
#include "regions/instrument/argument_writes.h"
#include "regions/instrument/call_slots.h"
#include "regions/instrument/clones.h"
#include "regions/instrument/exemptions.h"
#include "regions/instrument/folding.h"
#include "regions/instrument/intrusive_counts.h"
#include "regions/instrument/lasting_effects.h"
#include "regions/instrument/library.h"
#include "regions/instrument/link_time.h"
#include "regions/instrument/overrides.h"
#include "regions/instrument/shared_counts.h"
#include "regions/instrument/verify.h"
#include "regions/instrument/writes.h"
#include "regions/locks/marks.h"
#include "regions/passes.h"
#include "regions/source_lines.h"
#include "support/reachability.h"

#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ckpt {
namespace {

class FunctionInstrumenter {
public:
  FunctionInstrumenter(Function &F, Clones &AllClones, CallSlots &Slots,
                       ArgumentWrites &Writes, bool IsReached)
      : F(F), IsReached(IsReached), AllClones(AllClones), Slots(Slots),
        Writes(Writes), Table(EffectsTable::get(*F.getParent())) {}

  void run() {
    if (!collect())
      return;
    F.addFnAttr(InstrumentedAttribute);
    F.setAttributes(withoutStaleAttributes(F.getContext(), F.getAttributes(),
                                           F.arg_size()));
    if (isClone(F) && mayBackUpFrame())
      noteFrame(*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (CallBase *Boundary : NestedBoundaries)
      makeNested(*Boundary);
    for (auto &[Rollback, Lines] : Rollbacks)
      addLines(*Rollback, Lines);
    for (auto [I, IsInOwnRegion] : Tracked)
      instrument(*I, IsInOwnRegion);
  }

private:
  bool collect() {
    OpenRegions Regions(F);
    if (const Instruction *At = Regions.inconsistentBoundary()) {
      F.getContext().diagnose(DiagnosticInfoUnsupported(
          F, "paths with different regions open meet before this point",
          At->getDebugLoc()));
      return false;
    }
    for (Instruction &I : instructions(F)) {
      // Backups capture addresses, so this must be known before the first.
      if (isa<AllocaInst>(I) && Regions.hasRegions() &&
          PointerMayBeCaptured(&I, /*ReturnCaptures=*/true, UINT_MAX))
        Escaping.insert(&I);

      if (rt::isRollback(I))
        Rollbacks.emplace_back(cast<CallInst>(&I), linesOfRegion(I, Regions));

      unsigned OwnDepth = Regions.depthAt(I), Depth = OwnDepth + isClone(F);
      if (rt::isBoundary(I) && Depth > unsigned(rt::isEnd(I)))
        NestedBoundaries.push_back(cast<CallBase>(&I));
      else if (Depth > 0 && !rt::isRuntimeCall(I) &&
               (I.mayWriteToMemory() || isa<AllocaInst>(I) || setsErrno(I)))
        Tracked.emplace_back(&I, OwnDepth > 0);
    }
    findDeadArguments(Regions);
    return true;
  }

  /// Finds each call's dead arguments, which point to memory that no rollback
  /// restores. Writes through them need no backup.
  void findDeadArguments(const OpenRegions &Regions) {
    DominatorTree DT;
    if (Regions.hasRegions())
      DT.recalculate(F);
    for (auto [I, IsInOwnRegion] : Tracked) {
      auto *Call = dyn_cast<CallBase>(I);
      if (!Call || isa<IntrinsicInst>(Call))
        continue;
      auto BeginsLifeInRegion = [&](const User *U) {
        auto *Marker = dyn_cast<LifetimeIntrinsic>(U);
        return Marker &&
               Marker->getIntrinsicID() == Intrinsic::lifetime_start &&
               DT.dominates(Marker, Call) &&
               Regions.inSameRegion(*Marker, *Call);
      };
      uint64_t Dead = 0;
      for (const Use &Passed : Call->args()) {
        if (!Passed->getType()->isPointerTy())
          continue;
        auto *Local = dyn_cast<AllocaInst>(getUnderlyingObject(Passed));
        if (needsNoBackup(Passed, IsInOwnRegion) ||
            (IsInOwnRegion && Local &&
             any_of(Local->users(), BeginsLifeInRegion)))
          Dead |= argumentBit(Passed.getOperandNo());
      }
      DeadArguments[Call] = Dead & ~abi::WritesAnywhere;
    }
  }

  /// Whether \p I calls a function that sets errno. Headers declare some of
  /// those pure, such as atoi.
  bool setsErrno(const Instruction &I) const {
    auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee =
        Call && Call->mayReadFromMemory() ? Call->getCalledFunction() : nullptr;
    const Effects *Described = Callee ? Table.find(*Callee) : nullptr;
    return Described && any_of(*Described, [](const Effect &E) {
             return E.TheKind == Effect::Errno;
           });
  }

  /// Whether an object in this function's frame may get a backup, here or in a
  /// callee.
  bool mayBackUpFrame() const {
    return any_of(F.args(), [](Argument &A) { return A.hasByValAttr(); }) ||
           any_of(F.getEntryBlock(), [](Instruction &I) {
             auto *Local = dyn_cast<AllocaInst>(&I);
             return Local && !isAllocaPromotable(Local);
           });
  }

  static void noteFrame(Instruction &Before) {
    IRBuilder<> B(&Before);
    rt::NoteFrame.call(B);
  }

  void makeNested(CallBase &Call) {
    const RuntimeFunction &Nested = rt::isBegin(Call)      ? rt::BeginNested
                                    : rt::isRollback(Call) ? rt::RollbackNested
                                                           : rt::CommitNested;
    Call.setCalledFunction(Nested.declare(*F.getParent()));
  }

  /// Says where the region that ends at \p End is in the source.
  static std::string linesOfRegion(const Instruction &End,
                                   const OpenRegions &Regions) {
    auto *Begin = dyn_cast_or_null<Instruction>(Regions.regionAt(End));
    std::string First = Begin ? sourceLineOf(*Begin) : "";
    std::string Last = sourceLineOf(End);
    if (First.empty() || Last.empty() || First == Last)
      return First.empty() ? Last : First;
    return First + " to " + Last;
  }

  /// Has \p Rollback pass its region's lines, for the message if it fails.
  static void addLines(CallInst &Rollback, StringRef Lines) {
    if (Lines.empty())
      return;
    IRBuilder<> B(&Rollback);
    (rt::isNestedRollback(Rollback) ? rt::RollbackNestedAt : rt::RollbackAt)
        .call(B, {Rollback.getArgOperand(0), emitSourceLine(B, Lines)})
        ->setTailCallKind(Rollback.getTailCallKind());
    Rollback.eraseFromParent();
  }

  /// Whether no rollback needs the old value at \p Address. This function's
  /// frame has died by the time a caller's region rolls back. For the
  /// function's own regions, ckpt-prepare has made every local escape that they
  /// must restore from the log.
  bool needsNoBackup(const Value *Address, bool IsInOwnRegion) const {
    SmallVector<const Value *, 4> Objects;
    getUnderlyingObjects(Address, Objects);
    return all_of(Objects, [&](const Value *Object) {
      if (auto *Parameter = dyn_cast<Argument>(Object))
        return Parameter->hasByValAttr() && !IsInOwnRegion;
      // Coverage should count what ran, rolled back or not.
      if (isa<GlobalVariable>(Object))
        return isPreservedGlobal(*Object) ||
               Object->getName().starts_with("__profc_") ||
               Object->getName().starts_with("__llvm_gcov_ctr");
      return isa<AllocaInst>(Object) &&
             !(IsInOwnRegion && Escaping.contains(Object));
    });
  }

  void instrument(Instruction &I, bool IsInOwnRegion) {
    if (instrumentSharedCount(I))
      return;
    guardLastingEffect(I, Table);
    if (isRelease(I)) {
      IRBuilder<> B(&I);
      rt::Releasing.call(B);
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (auto *Local = dyn_cast<AllocaInst>(&I)) {
      if (!Local->isStaticAlloca())
        noteFrame(*I.getNextNode());
    } else if (Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm()) {
      instrumentCall(*Call, IsInOwnRegion);
    } else if (Value *Address = writtenAddress(I);
               !Address || !needsNoBackup(Address, IsInOwnRegion)) {
      backUpWrites(I);
    }
  }

  const Effects *effectsOf(const CallBase &Call, const Function &Callee) const {
    if (Call.hasFnAttr(UntrackedAttribute) ||
        Callee.hasFnAttribute(UntrackedAttribute))
      return nullptr;
    const Effects *Described = Call.hasFnAttr(DescribedAttribute) &&
                                       !Callee.hasFnAttribute(OverrideAttribute)
                                   ? Table.describe(Callee)
                                   : Table.find(Callee);
    return Described && fitsEffects(Call, *Described) ? Described : nullptr;
  }

  void instrumentCall(CallBase &Call, bool IsInOwnRegion) {
    auto EmitBackup = [&](IRBuilderBase &B, Value *Address, Value *Size) {
      if (!needsNoBackup(Address, IsInOwnRegion))
        Backup::create(B, Address, Size);
    };
    IRBuilder<> B(&Call);
    Value *Target = Call.getCalledOperand();
    if (auto *Alias = dyn_cast<GlobalAlias>(Target);
        Alias && Alias->isDSOLocal() && !Alias->isInterposable())
      Target = Alias->getAliasee();
    auto *Callee = dyn_cast<Function>(Target);

    const Effects *Described = Callee ? effectsOf(Call, *Callee) : nullptr;
    Value *Clone = nullptr;
    uint64_t Dead = DeadArguments.lookup(&Call);
    if (Call.hasFnAttr(UntrackedAttribute))
      Clone = Target;
    else if (Callee && !Described && Dead &&
             !(Writes.ofCallTo(*Callee) & ~Dead))
      return;
    else if (Callee && !Described)
      Clone = AllClones.forCall(*Callee);

    // Even an untracked function's result is the region's to undo.
    if ((Described || Clone == Target ||
         Call.hasFnAttr(DeclaredPureAttribute)) &&
        Call.hasStructRetAttr())
      EmitBackup(B, Call.getArgOperand(0),
                 B.getInt64(F.getDataLayout().getTypeAllocSize(
                     Call.getParamStructRetType(0))));
    if (Described)
      return applyEffects(
          EffectsTable::isAllocator(Callee->getName(), *Described)
              ? Call
              : preferOverride(Call, *Callee),
          *Described, EmitBackup);
    if (Clone == Target)
      return;

    // The address of an ifunc may be that of a stub.
    if (auto *Chosen = dyn_cast<GlobalIFunc>(Target);
        Chosen && Chosen->getResolverFunction()->arg_empty())
      Target = B.CreateCall(Chosen->getResolverFunction());
    if (auto *Named = dyn_cast<GlobalValue>(Target); Named && !Clone)
      Clone = Slots.targetFor(Call, *Named, Dead, IsReached);
    if (Callee)
      Clone = cloneUnlessShared(B, *Callee, Clone);
    Call.setCalledOperand(Clone ? Clone : lookUpClone(Call, Target));
    Call.setAttributes(withoutStaleAttributes(
        Call.getContext(), Call.getAttributes(), Call.arg_size()));
    Call.setMetadata(LLVMContext::MD_callees, nullptr);
  }

  Function &F;
  /// Whether a region of this module can reach the function.
  bool IsReached;
  Clones &AllClones;
  CallSlots &Slots;
  ArgumentWrites &Writes;
  const EffectsTable &Table;

  /// The instructions to instrument, each with a flag that says whether one of
  /// the function's own regions is open there.
  SmallVector<std::pair<Instruction *, bool>> Tracked;
  SmallVector<CallBase *> NestedBoundaries;
  SmallVector<std::pair<CallInst *, std::string>> Rollbacks;
  SmallPtrSet<const Value *, 8> Escaping;
  DenseMap<const CallBase *, uint64_t> DeadArguments;
};

} // namespace

PreservedAnalyses InstrumentPass::run(Module &M, ModuleAnalysisManager &) {
  bool IsDeferred = isDeferred(M);
  if (!claimModule(M, InstrumentedFlag) && !IsDeferred)
    return PreservedAnalyses::all();

  if (!IsDeferred)
    addVerification(M);
  SmallVector<Function *> WithRegions;
  for (Function &F : M)
    if (!isFinished(F) && any_of(instructions(F), rt::isBegin))
      WithRegions.push_back(&F);

  SetVector<GlobalValue *> Reached =
      reachableFrom(SmallVector<GlobalValue *>(ArrayRef(WithRegions)));
  Clones AllClones(M, EffectsTable::get(M));
  for (Function *F : WithRegions)
    AllClones.reserve(*F);
  ArgumentWrites Writes(EffectsTable::get(M));
  AllClones.publish(Writes);

  CallSlots Slots(M);
  for (Function *F : WithRegions)
    FunctionInstrumenter(*F, AllClones, Slots, Writes, /*IsReached=*/true)
        .run();
  while (std::optional<ClonePair> Next = AllClones.takeNew())
    FunctionInstrumenter(*Next->Clone, AllClones, Slots, Writes,
                         Reached.contains(Next->Original))
        .run();

  AllClones.finish();
  reportDestruction(M);
  if (!buildsLibraryClones() && any_of(M, isInstrumented))
    registerImage(M);
  keepUntrackedApart(M);
  removeExposure(M);
  lowerLockMarks(M);
  dropNeedlessExemptions(M);
  if (IsDeferred)
    finishDeferred(M);
  else if (isBoundForLTO(M))
    for (Function &F : make_filter_range(M, isInstrumented))
      markFinished(F);
  return PreservedAnalyses::none();
}

} // namespace ckpt
