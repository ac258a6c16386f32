// An iteration's extent joins the next one's if its size is its step:
//
//   for (lo = 0; lo < n; lo += w)
//     for (k = lo; k < min(lo + w, n); k++)
//       a[k] = ...
//
// Here that takes the assumption that lo + w <= n, in all but the last
// iteration. Such a comparison, of two values that move by constant steps and
// do not wrap, holds throughout if it holds at both ends. So it is tested
// before the loop, as are the conditions under which the access runs.

#include "optimize/extents.h"

#include "optimize/sweeps.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ckpt {
namespace {

const SCEV *atIteration(const SCEV *S, const Loop &L, const SCEV *Iteration,
                        ScalarEvolution &SE) {
  LoopToScevMapT Map = {{&L, Iteration}};
  return SCEVLoopAddRecRewriter::rewrite(S, Map, SE);
}

/// Rewrites expressions as recurrences of one loop, noting what that assumes.
class Straightener : public SCEVRewriteVisitor<Straightener> {
public:
  Straightener(const Loop &L, const SCEV *Last, Extent &Result,
               ScalarEvolution &SE)
      : SCEVRewriteVisitor(SE), L(L), Last(Last), Result(Result) {}

  const SCEV *visitSignExtendExpr(const SCEVSignExtendExpr *S) {
    return widen(S, /*IsSigned=*/true);
  }
  const SCEV *visitZeroExtendExpr(const SCEVZeroExtendExpr *S) {
    return widen(S, /*IsSigned=*/false);
  }
  const SCEV *visitSMinExpr(const SCEVSMinExpr *S) {
    return takeMoving(S, CmpInst::ICMP_SLE);
  }
  const SCEV *visitUMinExpr(const SCEVUMinExpr *S) {
    return takeMoving(S, CmpInst::ICMP_ULE);
  }

  const SCEV *visitSMaxExpr(const SCEVSMaxExpr *S) {
    return takeLimit(S, CmpInst::ICMP_SLE);
  }
  const SCEV *visitUMaxExpr(const SCEVUMaxExpr *S) {
    return takeLimit(S, CmpInst::ICMP_ULE);
  }

  /// Has the result depend on \p Guards holding up to iteration \p Until, as on
  /// all that was assumed. Returns false if that cannot be tested.
  bool require(const Conditions &Guards, const SCEV *Until) {
    for (const Condition &C : Guards) {
      Condition Straight = {C.Predicate, visit(C.Left), visit(C.Right)};
      Throughout.push_back(Straight);
    }
    for (const Condition &C : Throughout) {
      if (SE.isLoopInvariant(C.Left, &L) && SE.isLoopInvariant(C.Right, &L)) {
        Result.If.push_back(C);
        continue;
      }
      bool IsSigned = CmpInst::isSigned(C.Predicate);
      if (ICmpInst::isEquality(C.Predicate) || !isLinear(C.Left, IsSigned) ||
          !isLinear(C.Right, IsSigned))
        return false;
      for (const SCEV *End : {SE.getZero(Until->getType()), Until})
        Result.If.push_back({C.Predicate, atIteration(C.Left, L, End, SE),
                             atIteration(C.Right, L, End, SE)});
    }
    return true;
  }

private:
  const SCEV *extend(const SCEV *S, Type *To, bool IsSigned) {
    return IsSigned ? SE.getNoopOrSignExtend(S, To)
                    : SE.getNoopOrZeroExtend(S, To);
  }

  /// If \p S is a recurrence, requires that it does not wrap: that it ends
  /// where it would in a type too wide for that.
  const SCEVAddRecExpr *withoutWrap(const SCEV *S, bool IsSigned) {
    auto *Moving = dyn_cast<SCEVAddRecExpr>(S);
    if (!Moving || Moving->getLoop() != &L || !Moving->isAffine() ||
        !S->getType()->isIntegerTy() || SE.getTypeSizeInBits(S->getType()) > 64)
      return nullptr;
    if (IsSigned && Moving->hasNoSignedWrap())
      return Moving;
    Type *Wide = Type::getInt128Ty(SE.getContext());
    const SCEV *Travel =
        SE.getMulExpr(extend(Moving->getStepRecurrence(SE), Wide, true),
                      extend(Last, Wide, false));
    Result.If.push_back(
        {CmpInst::ICMP_EQ,
         SE.getAddExpr(extend(Moving->getStart(), Wide, IsSigned), Travel),
         extend(atIteration(S, L, Last, SE), Wide, IsSigned)});
    return Moving;
  }

  const SCEV *widen(const SCEVCastExpr *S, bool IsSigned) {
    const SCEV *Narrow = visit(S->getOperand());
    const SCEVAddRecExpr *Moving = withoutWrap(Narrow, IsSigned);
    if (!Moving)
      return extend(Narrow, S->getType(), IsSigned);
    return SE.getAddRecExpr(
        extend(Moving->getStart(), S->getType(), IsSigned),
        extend(Moving->getStepRecurrence(SE), S->getType(), true), &L,
        SCEV::FlagAnyWrap);
  }

  const SCEV *takeMoving(const SCEVMinMaxExpr *S, CmpInst::Predicate Order) {
    if (SE.isLoopInvariant(S, &L) || S->getNumOperands() != 2)
      return S;
    const SCEV *Moving = visit(S->getOperand(0)),
               *Limit = visit(S->getOperand(1));
    if (SE.isLoopInvariant(Moving, &L))
      std::swap(Moving, Limit);
    Throughout.push_back({Order, Moving, Limit});
    return Moving;
  }

  /// A trip count has max(start, limit), and the limit is the more complex.
  const SCEV *takeLimit(const SCEVMinMaxExpr *S, CmpInst::Predicate Order) {
    if (SE.isLoopInvariant(S, &L) || S->getNumOperands() != 2)
      return S;
    const SCEV *Start = visit(S->getOperand(0)),
               *Limit = visit(S->getOperand(1));
    Throughout.push_back({Order, Start, Limit});
    return Limit;
  }

  bool isLinear(const SCEV *S, bool IsSigned) {
    return SE.isLoopInvariant(S, &L) || withoutWrap(S, IsSigned);
  }

  const Loop &L;
  const SCEV *Last;
  Extent &Result;
  Conditions Throughout;
};

/// ScalarEvolution does not count a loop whose step may be negative, or may
/// overflow. This does, if what it adds to \p If holds.
const SCEV *lastIterationIf(const Loop &L, Conditions &If,
                            ScalarEvolution &SE) {
  if (const SCEV *Last = lastIterationOf(L, SE))
    return Last;
  ICmpInst *Test = L.getLatchCmpInst();
  if (!Test || L.getExitingBlock() != L.getLoopLatch() ||
      !Test->getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  CmpInst::Predicate GoesOn =
      L.contains(L.getLoopLatch()->getTerminator()->getSuccessor(0))
          ? Test->getPredicate()
          : Test->getInversePredicate();
  const SCEV *Left = SE.getSCEV(Test->getOperand(0)),
             *Limit = SE.getSCEV(Test->getOperand(1));
  if (ICmpInst::isGT(GoesOn)) {
    std::swap(Left, Limit);
    GoesOn = CmpInst::getSwappedPredicate(GoesOn);
  }
  auto *Index = dyn_cast<SCEVAddRecExpr>(Left);
  unsigned Bits = SE.getTypeSizeInBits(Left->getType());
  if (!ICmpInst::isLT(GoesOn) || !Index || Index->getLoop() != &L ||
      !Index->isAffine() || !SE.isLoopInvariant(Limit, &L) || Bits > 64)
    return nullptr;

  bool IsSigned = CmpInst::isSigned(GoesOn);
  const SCEV *First = Index->getStart(), *Step = Index->getStepRecurrence(SE);
  const SCEV *Largest = SE.getConstant(IsSigned ? APInt::getSignedMaxValue(Bits)
                                                : APInt::getMaxValue(Bits));
  If.push_back({CmpInst::ICMP_SGT, Step, SE.getZero(Step->getType())});
  If.push_back({GoesOn, Limit, SE.getMinusSCEV(Largest, Step)});
  const SCEV *End =
      IsSigned ? SE.getSMaxExpr(First, Limit) : SE.getUMaxExpr(First, Limit);
  const SCEV *RoundedUp = SE.getAddExpr(SE.getMinusSCEV(End, First), Step,
                                        SE.getMinusOne(Step->getType()));
  return SE.getNoopOrZeroExtend(SE.getUDivExpr(RoundedUp, Step),
                                Type::getInt64Ty(SE.getContext()));
}

/// Adds to \p Whole what \p Each comes to over all iterations of \p L.
void addUnion(const Extent &Each, const Loop &L, const SCEV *Last,
              Extents &Whole, ScalarEvolution &SE) {
  Extent Union = {Each.Element, nullptr, nullptr};
  Straightener Straight(L, Last, Union, SE);
  auto *Start = dyn_cast<SCEVAddRecExpr>(Straight.visit(Each.Start));
  if (!Start || Start->getLoop() != &L || !Start->isAffine())
    return;
  const SCEV *Size = Straight.visit(Each.Size),
             *One = SE.getOne(Last->getType());
  if (Size != Start->getStepRecurrence(SE))
    return;

  // Only the last tile may be short.
  bool IsTiled = !SE.isLoopInvariant(Each.Size, &L);
  const SCEV *Count = IsTiled ? Last : SE.getAddExpr(Last, One);
  Union.Start = Start->getStart();
  Union.Size = SE.getMulExpr(Size, Count);
  if (!Straight.require(Each.If, SE.getMinusSCEV(Count, One)))
    return;
  Whole.push_back(std::move(Union));
  if (!IsTiled)
    return;
  auto AtLast = [&](const SCEV *S) { return atIteration(S, L, Last, SE); };
  Whole.push_back({Each.Element, AtLast(Each.Start), AtLast(Each.Size)});
  for (const Condition &C : Each.If)
    Whole.back().If.push_back({C.Predicate, AtLast(C.Left), AtLast(C.Right)});
}

} // namespace

Extents ExtentFinder::ofSweeps(const Loop &L) {
  Extents Found;
  if (const SCEV *Last = lastIterationOf(L, SE))
    for (const Sweep &S : findSweeps(L, DT, SE)) {
      auto [Start, Size] = S.over(S.Bytes, Last, SE);
      Found.push_back({S.Element, Start, Size});
    }
  return Found;
}

Extents ExtentFinder::ofBlock(BasicBlock &BB) {
  Extents Found;
  Type *Word = Type::getInt64Ty(BB.getContext());
  auto Add = [&](Value *Pointer, const SCEV *Size) {
    if (Pointer->getType()->getPointerAddressSpace() == 0)
      Found.push_back({Pointer, SE.getSCEV(Pointer), Size});
  };
  for (Instruction &I : BB) {
    if (!canBackUpBefore(I))
      break;
    // The optimiser may add the reads of a copy, but never adds a write.
    if (auto *Memory = dyn_cast<MemIntrinsic>(&I)) {
      const SCEV *Size =
          SE.getTruncateOrZeroExtend(SE.getSCEV(Memory->getLength()), Word);
      Add(Memory->getRawDest(), Size);
      if (auto *Copy = dyn_cast<MemTransferInst>(Memory);
          Copy && !isa<SCEVConstant>(Size))
        Add(Copy->getRawSource(), Size);
    } else if (std::optional<Access> A = Access::of(I, SE)) {
      Add(A->Pointer, SE.getConstant(Word, A->Size));
    }
  }
  return Found;
}

Extents ExtentFinder::ofFirstIteration(const Loop &L) {
  Extents Found = ofBlock(*L.getHeader());
  BasicBlock *Entry = L.getLoopPredecessor();
  if (!Entry)
    return {};
  // What is no recurrence may still be a function of the header's phis.
  for (Extent &E : Found)
    E.Start = comingFrom(
        Entry, L, atIteration(E.Start, L, SE.getZero(E.Size->getType()), SE),
        SE);
  erase_if(Found, [&](const Extent &E) {
    return !SE.isLoopInvariant(E.Start, &L) || !SE.isLoopInvariant(E.Size, &L);
  });
  return Found;
}

Extents ExtentFinder::ofStep(const Step &S) {
  Extents Found = !S.WholeLoop ? ofBlock(*S.Block)
                  : lastIterationOf(*S.WholeLoop, SE)
                      ? ofSweeps(*S.WholeLoop)
                      : ofFirstIteration(*S.WholeLoop);
  for (Extent &E : Found)
    E.If = S.If;
  return Found;
}

Extents ExtentFinder::ofNest(Loop &L) {
  Extents Found = ofSweeps(L);
  Conditions IsCounted;
  const SCEV *Last =
      L.isInnermost() ? nullptr : lastIterationIf(L, IsCounted, SE);
  if (!Last)
    return Found;
  for (const Step &S : Paths.from(*L.getHeader(), &L))
    if (S.WholeLoop || !S.If.empty())
      for (const Extent &Each : ofStep(S))
        addUnion(Each, L, Last, Found, SE);
  for (Extent &E : Found)
    E.If.insert(E.If.begin(), IsCounted.begin(), IsCounted.end());
  return Found;
}

} // namespace ckpt
