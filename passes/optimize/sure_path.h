// Walks the code that is sure to run after some point, as far as a backup could
// be taken early for it.
#ifndef CKPT_PASSES_OPTIMIZE_SURE_PATH_H
#define CKPT_PASSES_OPTIMIZE_SURE_PATH_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace ckpt {

struct Condition {
  llvm::CmpInst::Predicate Predicate;
  const llvm::SCEV *Left, *Right;
};
using Conditions = llvm::SmallVector<Condition, 2>;

/// A block, or a whole loop by its header, that runs if the conditions hold.
struct Step {
  llvm::BasicBlock *Block;
  llvm::Loop *WholeLoop;
  Conditions If;
};

class SurePaths {
public:
  SurePaths(llvm::LoopInfo &LI, llvm::PostDominatorTree &PDT,
            llvm::ScalarEvolution &SE)
      : LI(LI), PDT(PDT), SE(SE) {}

  /// Whether canBackUpBefore holds for all of it.
  bool isClear(const llvm::BasicBlock &BB);
  bool isClear(const llvm::Loop &L);

  /// The steps from \p First to the end of this iteration of \p Scope, or of
  /// the function if that is null. The last block of a path may not be clear.
  llvm::SmallVector<Step> from(llvm::BasicBlock &First,
                               const llvm::Loop *Scope);

private:
  struct Walk {
    const llvm::Loop *Scope;
    llvm::SmallVector<Step> Steps;
  };

  void follow(llvm::BasicBlock *BB, const llvm::BasicBlock *End,
              const Conditions &If, Walk &W);
  void followBranches(llvm::BasicBlock &BB, const llvm::BasicBlock *Join,
                      const Conditions &If, Walk &W);
  bool isClearBetween(llvm::BasicBlock &From, const llvm::BasicBlock &To,
                      const llvm::Loop *Scope);

  llvm::LoopInfo &LI;
  llvm::PostDominatorTree &PDT;
  llvm::ScalarEvolution &SE;
  llvm::DenseMap<const llvm::BasicBlock *, bool> Clear;
};

} // namespace ckpt

#endif
