// What the parts of ckpt-hoist share.
#ifndef CKPT_PASSES_OPTIMIZE_HOIST_CONTEXT_H
#define CKPT_PASSES_OPTIMIZE_HOIST_CONTEXT_H

#include "optimize/foreseen.h"
#include "optimize/sweeps.h"
#include "support/backup.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ckpt {

/// The analyses are kept up to date.
struct HoistContext {
  static constexpr const char *PassName = "ckpt-hoist";

  llvm::DominatorTree &DT;
  llvm::LoopInfo &LI;
  llvm::ScalarEvolution &SE;
  llvm::OptimizationRemarkEmitter &ORE;
  llvm::SCEVExpander Expander;
  /// Backups that stay in their loop, behind a test that mostly skips them.
  llvm::SmallPtrSet<llvm::Instruction *, 8> Guarded = {};
  /// Backups that will most likely fall in a foreseen range.
  llvm::DenseMap<llvm::Instruction *, Foreseen> LikelyIn{0};
  /// Variables that carry such tests, to be promoted to registers at the end.
  llvm::SmallVector<llvm::AllocaInst *> Variables = {};

  /// Whether \p S can be computed before \p L.
  bool isKnownBefore(const llvm::Loop &L, const llvm::SCEV *S) const {
    return SE.isLoopInvariant(S, &L) &&
           Expander.isSafeToExpandAt(S, L.getLoopPreheader()->getTerminator());
  }
  llvm::Value *expandBefore(const llvm::Loop &L, const llvm::SCEV *S) {
    return Expander.expandCodeFor(S, nullptr,
                                  L.getLoopPreheader()->getTerminator());
  }

  /// Emits a backup before \p L, in the place of \p Original.
  Backup backUpBefore(const llvm::Loop &L, const llvm::SCEV *Start,
                      const llvm::SCEV *Size, Backup Original);

  void erase(Backup B) {
    LikelyIn.erase(B.call());
    B.erase();
  }

  /// A variable that is set to \p Initial just before \p Reset.
  llvm::AllocaInst *createVariable(llvm::Instruction &Reset,
                                   llvm::Value *Initial);

  /// Makes a block that runs before \p At if \p Condition holds, which it
  /// seldom does, and returns its terminator.
  llvm::Instruction *insertIf(llvm::Value *Condition, llvm::Instruction *At);

  /// Lets \p B run only if \p Condition holds.
  void guard(Backup B, llvm::Value *Condition);

  void reportHoisted(Backup B, llvm::StringRef Name, llvm::StringRef What);
};

bool staysInRegion(const llvm::Loop &L);

/// Backs up, before \p L, the whole range that its sweeps write. \p L must
/// leave only from its latch, after a number of iterations that is known before
/// it.
void hoistRanges(llvm::Loop &L, HoistContext &Context);

/// The first fills Context.LikelyIn. The second backs up those ranges, and
/// skips the backups that fall in them.
void findForeseenRanges(llvm::Function &F, HoistContext &Context);
void filterByForeseenRanges(llvm::Function &F, HoistContext &Context);

/// Skips scattered backups that fall in a range which the region has backed up.
void filterByEarlierRanges(llvm::Function &F, HoistContext &Context);

} // namespace ckpt

#endif
