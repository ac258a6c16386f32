#include "optimize/sure_path.h"

#include "optimize/addresses.h"
#include "support/llvm_compat.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace ckpt {

/// These keep the time that a function takes linear in its size.
constexpr unsigned MaxSteps = 48, MaxConditions = 3, MaxBlocksToJoin = 64;

bool SurePaths::isClear(const BasicBlock &BB) {
  auto [Entry, IsNew] = Clear.try_emplace(&BB);
  if (IsNew)
    Entry->second = all_of(BB, canBackUpBefore);
  return Entry->second;
}

bool SurePaths::isClear(const Loop &L) {
  return all_of(L.blocks(), [&](BasicBlock *BB) { return isClear(*BB); });
}

static bool endsIteration(const BasicBlock &Next, const Loop *Scope) {
  return Scope && (&Next == Scope->getHeader() || !Scope->contains(&Next));
}

bool SurePaths::isClearBetween(BasicBlock &From, const BasicBlock &To,
                               const Loop *Scope) {
  SmallSetVector<BasicBlock *, 16> Between;
  Between.insert(&From);
  for (unsigned I = 0; I < Between.size(); ++I) {
    if (I == MaxBlocksToJoin || !isClear(*Between[I]))
      return false;
    for (BasicBlock *Next : successors(Between[I])) {
      if (endsIteration(*Next, Scope))
        return false;
      if (Next != &To)
        Between.insert(Next);
    }
  }
  return true;
}

void SurePaths::followBranches(BasicBlock &BB, const BasicBlock *Join,
                               const Conditions &If, Walk &W) {
  auto *Branch = dyn_cast<BranchInst>(BB.getTerminator());
  auto *Test = Branch && Branch->isConditional()
                   ? dyn_cast<ICmpInst>(Branch->getCondition())
                   : nullptr;
  if (!Test || If.size() == MaxConditions)
    return;
  for (unsigned Side : {0, 1}) {
    Conditions Here = If;
    Here.push_back({Side ? Test->getInversePredicate() : Test->getPredicate(),
                    SE.getSCEV(Test->getOperand(0)),
                    SE.getSCEV(Test->getOperand(1))});
    if (BasicBlock *Next = Branch->getSuccessor(Side);
        !endsIteration(*Next, W.Scope))
      follow(Next, Join, Here, W);
  }
}

void SurePaths::follow(BasicBlock *BB, const BasicBlock *End,
                       const Conditions &If, Walk &W) {
  auto JoinAfter = [&](BasicBlock *From) {
    return PDT.getNode(From)->getIDom()->getBlock();
  };
  while (BB != End && W.Steps.size() < MaxSteps) {
    BasicBlock *Join = JoinAfter(BB);
    if (Loop *Inner = LI.getLoopFor(BB); Inner != W.Scope) {
      if (!Inner || Inner->getHeader() != BB ||
          Inner->getParentLoop() != W.Scope || !isClear(*Inner))
        return;
      W.Steps.push_back({BB, Inner, If});
      while (Join && Inner->contains(Join))
        Join = JoinAfter(Join);
    } else {
      W.Steps.push_back({BB, nullptr, If});
      if (isClear(*BB))
        followBranches(*BB, Join, If, W);
    }
    if (!Join || !isClearBetween(*BB, *Join, W.Scope))
      return;
    BB = Join;
  }
}

SmallVector<Step> SurePaths::from(BasicBlock &First, const Loop *Scope) {
  Walk W{Scope, {}};
  follow(&First, nullptr, {}, W);
  return std::move(W.Steps);
}

} // namespace ckpt
