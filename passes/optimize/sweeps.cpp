#include "optimize/sweeps.h"

#include "support/backup.h"
#include "support/llvm_compat.h"
#include "support/source_reads.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace ckpt {

std::optional<Access> Access::of(Instruction &I, ScalarEvolution &SE,
                                 bool TrustsAnyLoad) {
  if (std::optional<Backup> B = Backup::match(I)) {
    std::optional<int64_t> Size = B->constantSize();
    if (!Size || B->isPartial())
      return std::nullopt;
    return Access{Address::of(B->address(), SE), *Size, B->address()};
  }
  if (auto *Load = dyn_cast<LoadInst>(&I);
      Load && !TrustsAnyLoad && !isSourceRead(*Load))
    return std::nullopt;
  Value *Pointer = getLoadStorePointerOperand(&I);
  if (!Pointer || I.isVolatile() || I.isAtomic() ||
      getLoadStoreType(&I)->isScalableTy() || getLoadStoreAddressSpace(&I) != 0)
    return std::nullopt;
  return Access{
      Address::of(Pointer, SE),
      int64_t(I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I))),
      Pointer};
}

int64_t strideIn(const Loop &L, const SCEV *Base, ScalarEvolution &SE) {
  auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Base);
  if (!Recurrence || Recurrence->getLoop() != &L)
    return 0;
  auto *Step = dyn_cast<SCEVConstant>(Recurrence->getStepRecurrence(SE));
  return Step && Step->getAPInt().isSignedIntN(32)
             ? Step->getAPInt().getSExtValue()
             : 0;
}

const SCEV *comingFrom(const BasicBlock *From, const Loop &L, const SCEV *S,
                       ScalarEvolution &SE) {
  ValueToSCEVMapTy Incoming;
  for (PHINode &Phi : L.getHeader()->phis())
    if (SE.isSCEVable(Phi.getType()))
      Incoming[&Phi] = SE.getSCEV(Phi.getIncomingValueForBlock(From));
  return SCEVParameterRewriter::rewrite(S, SE, Incoming);
}

/// Whether \p V is what a variable of \p L starts as.
static bool isCarriedInto(const Value &V, const Loop &L, unsigned Depth = 0) {
  // Vectorising and unrolling put a phi before what is left of a loop.
  constexpr unsigned MaxDepth = 3;
  return any_of(V.users(), [&](const User *U) {
    auto *Phi = dyn_cast<PHINode>(U);
    return Phi && (Phi->getParent() == L.getHeader() ||
                   (Depth < MaxDepth && isCarriedInto(*Phi, L, Depth + 1)));
  });
}

bool isAccessedOnEntry(const Loop &L, const SCEV *Base, Span Bytes,
                       bool IsCarried, const DominatorTree &DT,
                       ScalarEvolution &SE) {
  constexpr unsigned MaxBlocks = 16;
  BasicBlock *Dominator = L.getLoopPreheader();
  SetVector<BasicBlock *> Passed;
  for (unsigned Checked = 0;;) {
    for (Instruction &I : reverse(*Dominator)) {
      if (!canBackUpBefore(I))
        return false;
      if (std::optional<Access> A =
              Access::of(I, SE, IsCarried && isCarriedInto(I, L));
          A && A->At.Base == Base && A->span().contains(Bytes))
        return true;
    }
    // Go on from the next dominator, if no block on the way is an obstacle.
    insertRange(Passed, predecessors(Dominator));
    DomTreeNode *Next = DT.getNode(Dominator)->getIDom();
    if (!Next)
      return false;
    Dominator = Next->getBlock();
    for (; Checked < Passed.size(); ++Checked) {
      BasicBlock *BB = Passed[Checked];
      if (Checked == MaxBlocks ||
          (BB != Dominator && !all_of(*BB, canBackUpBefore)))
        return false;
      if (BB != Dominator)
        insertRange(Passed, predecessors(BB));
    }
  }
}

const SCEV *lastIterationOf(const Loop &L, ScalarEvolution &SE) {
  if (!L.getLoopLatch() || L.getExitingBlock() != L.getLoopLatch())
    return nullptr;
  const SCEV *Count = SE.getBackedgeTakenCount(&L);
  return isa<SCEVCouldNotCompute>(Count)
             ? nullptr
             : SE.getTruncateOrZeroExtend(Count,
                                          Type::getInt64Ty(SE.getContext()));
}

std::pair<const SCEV *, const SCEV *> Sweep::over(Span First, const SCEV *Last,
                                                  ScalarEvolution &SE) const {
  auto Constant = [&](int64_t Value) {
    return SE.getConstant(Last->getType(), Value, /*isSigned=*/true);
  };
  const SCEV *Travel = SE.getMulExpr(Last, Constant(std::abs(Stride)));
  const SCEV *Start = SE.getAddExpr(Base->getStart(), Constant(First.Begin));
  if (Stride < 0)
    Start = SE.getAddExpr(Start, SE.getNegativeSCEV(Travel));
  return {Start, SE.getAddExpr(Travel, Constant(First.size()))};
}

static SmallVector<Access> joinTouching(MutableArrayRef<Access> Accesses) {
  sort(Accesses, [](const Access &A, const Access &B) {
    return A.At.Offset < B.At.Offset;
  });
  SmallVector<Access> Joined;
  for (const Access &Next : Accesses)
    if (!Joined.empty() && Joined.back().span().touches(Next.span()))
      Joined.back().Size = Joined.back().span().join(Next.span()).size();
    else
      Joined.push_back(Next);
  return Joined;
}

SmallVector<Sweep> findSweeps(const Loop &L, const DominatorTree &DT,
                              ScalarEvolution &SE) {
  MapVector<const SCEV *, SmallVector<Access>> ByBase;
  for (BasicBlock *BB : L.blocks())
    if (DT.dominates(BB, L.getLoopLatch()))
      for (Instruction &I : *BB)
        if (std::optional<Access> A = Access::of(I, SE);
            A && strideIn(L, A->At.Base, SE) != 0)
          ByBase[A->At.Base].push_back(*A);

  SmallVector<Sweep> Sweeps;
  for (auto &[Base, Accesses] : ByBase) {
    int64_t Stride = strideIn(L, Base, SE);
    for (const Access &Joined : joinTouching(Accesses))
      if (Joined.Size >= std::abs(Stride))
        Sweeps.push_back({cast<SCEVAddRecExpr>(Base), Stride, Joined.span(),
                          Joined.Pointer});
  }
  return Sweeps;
}

} // namespace ckpt
