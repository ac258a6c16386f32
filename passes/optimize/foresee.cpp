// ckpt-foresee looks for a range that will hold a loop's scattered stores:
//
//   for (i = 0; i < n; i++)          foreseen(out, 4 * n);
//     out[place[i]] = a[i];    =>    for (...)
//   for (i = 0; i < n; i++)            out[place[i]] = a[i];
//     a[i] = out[i];                 ...
//
// The range is one that the loop itself, or the code after it, is sure to
// access. So it may be backed up at once, and a test for being in it is far
// cheaper than a record. Any function may get a twin, so all get their notes.

#include "optimize/extents.h"
#include "optimize/foreseen.h"
#include "optimize/sweeps.h"
#include "passes.h"
#include "support/backup.h"
#include "support/llvm_compat.h"
#include "support/source_reads.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

namespace ckpt {
namespace {

/// Each costs a few instructions every time that the loop starts.
constexpr unsigned MaxExtents = 4, MaxArrays = 8;

/// A trip count divides by the step, which is zero only in a loop that does not
/// run, or does not end.
struct SafeDivision : SCEVRewriteVisitor<SafeDivision> {
  using SCEVRewriteVisitor::SCEVRewriteVisitor;

  const SCEV *visitUDivExpr(const SCEVUDivExpr *S) {
    return SE.getUDivExpr(
        visit(S->getLHS()),
        SE.getUMaxExpr(visit(S->getRHS()), SE.getOne(S->getType())));
  }
};

class Foreseer {
public:
  Foreseer(Function &F, FunctionAnalysisManager &FAM)
      : LI(FAM.getResult<LoopAnalysis>(F)),
        DT(FAM.getResult<DominatorTreeAnalysis>(F)),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), PDT(F),
        Paths(LI, PDT, SE), Finder(Paths, DT, SE), Expander(makeExpander(SE)) {}

  void run() {
    for (Loop *L : LI.getLoopsInPreorder())
      if (L->getLoopPreheader() && Paths.isClear(*L))
        visit(*L);
  }

private:
  struct Target {
    ArrayGuess Array;
    SmallVector<StoreInst *, 2> Stores;
  };

  /// ckpt-hoist needs no help with a sweep of \p L itself.
  bool needsHelp(StoreInst &Store, const Loop &L) {
    const Loop &Inner = *LI.getLoopFor(Store.getParent());
    const SCEV *At = SE.getSCEV(Store.getPointerOperand());
    return Store.getPointerAddressSpace() == 0 &&
           !SE.isLoopInvariant(At, &Inner) &&
           (&Inner != &L || strideIn(L, At, SE) == 0 ||
            !lastIterationOf(L, SE));
  }

  SmallVector<Target, 2> targetsIn(const Loop &L, const Instruction &At) {
    SmallVector<Target, 2> Targets;
    for (BasicBlock *BB : L.blocks())
      for (Instruction &I : *BB) {
        auto *Store = dyn_cast<StoreInst>(&I);
        if (!Store || Served.contains(Store) || !needsHelp(*Store, L))
          continue;
        auto Array = ArrayGuess::of(Store->getPointerOperand(), At, DT, SE);
        // A local may not be alive yet.
        if (!Array || isa<AllocaInst>(getUnderlyingObject(Array->Pointer)))
          continue;
        auto *Known = find_if(
            Targets, [&](const Target &T) { return T.Array.matches(*Array); });
        if (Known != Targets.end())
          Known->Stores.push_back(Store);
        else if (Targets.size() < MaxArrays)
          Targets.push_back({*Array, {Store}});
      }
    return Targets;
  }

  /// Only those that are worth copying for the stores of \p L.
  Extents extentsAfter(Loop &L) {
    const SCEV *Last = lastIterationOf(L, SE);
    if (!Last)
      return {};
    const SCEV *Worth = SE.getMulExpr(
        Last, SE.getConstant(Last->getType(), MaxBytesCopiedPerBackup));
    Extents Found;
    for (const Step &S : Paths.from(*L.getHeader(), L.getParentLoop()))
      if (S.WholeLoop != &L)
        for (Extent &E : Finder.ofStep(S))
          if (auto *Size = dyn_cast<SCEVConstant>(E.Size);
              !Size || Size->getAPInt().ugt(abi::MaxShortBackup)) {
            E.If.push_back({CmpInst::ICMP_ULE, E.Size, Worth});
            Found.push_back(std::move(E));
          }
    return Found;
  }

  bool isKnownAt(const Extent &E, const Loop &L, const Instruction &At) {
    auto IsKnown = [&](const SCEV *S) {
      return SE.isAvailableAtLoopEntry(S, &L) &&
             Expander.isSafeToExpandAt(SafeDivision(SE).visit(S), &At);
    };
    return IsKnown(E.Start) && IsKnown(E.Size) &&
           all_of(E.If, [&](const Condition &C) {
             return IsKnown(C.Left) && IsKnown(C.Right);
           });
  }

  void visit(Loop &L) {
    Instruction &At = *L.getLoopPreheader()->getTerminator();
    SmallVector<Target, 2> Targets = targetsIn(L, At);
    if (Targets.empty())
      return;
    Extents Own = Finder.ofNest(L), Later = extentsAfter(L);
    for (const Target &T : Targets) {
      SmallVector<const Extent *, MaxExtents> Chosen;
      auto ChooseFrom = [&](const Extents &Candidates) {
        for (const Extent &E : Candidates)
          if (auto Array = ArrayGuess::of(E.Element, At, DT, SE);
              Array && Array->matches(T.Array) && isKnownAt(E, L, At) &&
              Chosen.size() < MaxExtents)
            Chosen.push_back(&E);
      };
      ChooseFrom(Own);
      if (Chosen.empty())
        ChooseFrom(Later);
      if (Chosen.empty())
        continue;
      emitNote(T, Chosen, At);
      insertRange(Served, T.Stores);
    }
  }

  /// Returns its start, and its size, which is zero if it does not hold.
  std::pair<Value *, Value *> expand(const Extent &E, IRBuilderBase &B) {
    Instruction *At = &*B.GetInsertPoint();
    auto Expand = [&](const SCEV *S) {
      return Expander.expandCodeFor(SafeDivision(SE).visit(S), nullptr, At);
    };
    Value *Size = Expand(E.Size), *Nothing = B.getInt64(0);
    // The first that fails decides, since the rest may then be poison.
    for (const Condition &C : reverse(E.If))
      if (!SE.isKnownPredicateAt(C.Predicate, C.Left, C.Right, At))
        Size = B.CreateSelect(
            B.CreateICmp(C.Predicate, Expand(C.Left), Expand(C.Right)), Size,
            Nothing);
    Value *Start = Expand(E.Start);
    return {E.If.empty() ? Start : B.CreateFreeze(Start), Size};
  }

  /// Joins the extents that touch, and otherwise keeps the larger.
  void emitNote(const Target &T, ArrayRef<const Extent *> Chosen,
                Instruction &At) {
    IRBuilder<> B(&At);
    B.SetCurrentDebugLocation(T.Stores.front()->getDebugLoc());
    auto [Start, Size] = expand(*Chosen.front(), B);
    for (const Extent *E : drop_begin(Chosen)) {
      auto [Other, OtherSize] = expand(*E, B);
      Value *End = B.CreatePtrAdd(Start, Size),
            *OtherEnd = B.CreatePtrAdd(Other, OtherSize);
      Value *Touch = B.CreateAnd(B.CreateICmpULE(Start, OtherEnd),
                                 B.CreateICmpULE(Other, End));
      Value *IsLarger = B.CreateICmpUGT(OtherSize, Size);
      auto Pick = [&](Value *IsFurther, Value *Theirs, Value *Ours) {
        return B.CreateSelect(B.CreateSelect(Touch, IsFurther, IsLarger),
                              Theirs, Ours);
      };
      Start = Pick(B.CreateICmpULT(Other, Start), Other, Start);
      End = Pick(B.CreateICmpUGT(OtherEnd, End), OtherEnd, End);
      Size = bytesBetween(B, Start, End);
    }
    Foreseen::create(B, T.Array, Start, Size);
  }

  LoopInfo &LI;
  DominatorTree &DT;
  ScalarEvolution &SE;
  PostDominatorTree PDT;
  SurePaths Paths;
  ExtentFinder Finder;
  SCEVExpander Expander;
  SmallPtrSet<const StoreInst *, 8> Served;
};

} // namespace

void foresee(Function &F, FunctionAnalysisManager &FAM) {
  Foreseer(F, FAM).run();
}

PreservedAnalyses ForeseePass::run(Function &F, FunctionAnalysisManager &FAM) {
  if (isGPU(targetOf(*F.getParent())) || F.onlyReadsMemory() ||
      F.hasFnAttribute(UntrackedAttribute) ||
      FAM.getResult<LoopAnalysis>(F).empty())
    return PreservedAnalyses::all();
  F.addFnAttr(ForeseenAttribute);
  PreservedAnalyses Kept = LoopSimplifyPass().run(F, FAM);
  FAM.invalidate(F, Kept);
  foresee(F, FAM);
  unmarkConditionalReads(FAM.getResult<LoopAnalysis>(F),
                         FAM.getResult<DominatorTreeAnalysis>(F));
  Kept.intersect(PreservedAnalyses::allInSet<CFGAnalyses>());
  return Kept;
}

} // namespace ckpt
