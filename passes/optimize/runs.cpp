#include "optimize/runs.h"

#include "optimize/addresses.h"
#include "support/llvm_compat.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace ckpt {

/// Bounds the search between two blocks of a run.
constexpr unsigned MaxBlocksBetween = 32;

static bool isClearBetween(BasicBlock &From, BasicBlock &To) {
  SetVector<BasicBlock *> Between(succ_begin(&From), succ_end(&From));
  for (unsigned I = 0; I < Between.size(); ++I) {
    BasicBlock *BB = Between[I];
    if (BB == &To)
      continue;
    if (I > MaxBlocksBetween || BB == &From || !all_of(*BB, canBackUpBefore))
      return false;
    insertRange(Between, successors(BB));
  }
  return true;
}

std::vector<Run> findRuns(Function &F, FunctionAnalysisManager &FAM) {
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &PDT = FAM.getResult<PostDominatorTreeAnalysis>(F);
  auto &LI = FAM.getResult<LoopAnalysis>(F);

  ReversePostOrderTraversal<Function *> Order(&F);
  bool HasOtherCycles = containsIrreducibleCFG<BasicBlock *>(Order, LI);

  /// The next block that runs exactly when \p BB does.
  auto Continuation = [&](BasicBlock *BB) -> BasicBlock * {
    BasicBlock *Next = PDT.getNode(BB)->getIDom()->getBlock();
    return Next && !HasOtherCycles && DT.dominates(BB, Next) &&
                   LI.getLoopFor(BB) == LI.getLoopFor(Next) &&
                   isClearBetween(*BB, *Next)
               ? Next
               : nullptr;
  };

  std::vector<Run> Runs(1);
  auto EndRun = [&] {
    if (!Runs.back().empty())
      Runs.emplace_back();
  };
  SmallPtrSet<BasicBlock *, 32> Seen;
  for (BasicBlock *BB : depth_first(&F)) {
    while (BB && Seen.insert(BB).second) {
      for (Instruction &I : *BB) {
        std::optional<Backup> B = Backup::match(I);
        if (B && B->constantSize() && !B->isPartial())
          Runs.back().push_back(*B);
        else if (!canBackUpBefore(I))
          EndRun();
      }
      BB = Runs.back().empty() ? nullptr : Continuation(BB);
    }
    EndRun();
  }
  Runs.pop_back();
  return Runs;
}

} // namespace ckpt
