// ckpt-aggregate merges the backups of a run whose bytes adjoin or overlap.
// First it lays out globals so that more of them do.
//
//   __ckpt_backup(&p->x, 4); p->x = 1;        __ckpt_backup(&p->x, 8);
//   __ckpt_backup(&p->y, 4); p->y = 2;   =>   p->x = 1; p->y = 2;
//
// It never bridges a gap, whose bytes may be another thread's.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-aggregate

#include "optimize/global_layout.h"
#include "optimize/merge.h"
#include "passes.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"

#define DEBUG_TYPE "ckpt-aggregate"

using namespace llvm;

namespace ckpt {
namespace {

class Merger {
public:
  Merger(Function &F, FunctionAnalysisManager &FAM)
      : SE(FAM.getResult<ScalarEvolutionAnalysis>(F)),
        ORE(FAM.getResult<OptimizationRemarkEmitterAnalysis>(F)) {}

  void mergeRun(const Run &R) {
    MapVector<const SCEV *, SmallVector<Piece>> ByBase;
    for (auto [Order, B] : enumerate(R)) {
      Address At = Address::of(B.address(), SE);
      ByBase[At.Base].push_back(
          {B, At.span(B.constantSize().value_or(0)), unsigned(Order)});
    }
    for (auto &[Base, Pieces] : ByBase)
      mergeNeighbours(Pieces);
  }

private:
  void mergeNeighbours(MutableArrayRef<Piece> Pieces) {
    std::optional<Span> Previous;
    for (ArrayRef<Piece> Group : splitAtGaps(Pieces)) {
      if (Previous)
        reportGap(Group.front(), *Previous);
      Previous = extentOf(Group);
      if (Group.size() == 1)
        continue;
      Backup Merged = mergePieces(Group);
      ORE.emit([&] {
        return OptimizationRemark(DEBUG_TYPE, "Merged", Merged.call())
               << "merged " << ore::NV("Backups", Group.size())
               << " backups into one of "
               << ore::NV("Bytes", extentOf(Group).size()) << " bytes";
      });
    }
  }

  void reportGap(const Piece &Next, Span Previous) {
    ORE.emit([&] {
      return OptimizationRemarkMissed(DEBUG_TYPE, "Gap", Next.TheBackup.call())
             << "not merged with its neighbour: the "
             << ore::NV("Bytes", Next.Bytes.Begin - Previous.End)
             << " bytes between them are not written with them";
    });
  }

  ScalarEvolution &SE;
  OptimizationRemarkEmitter &ORE;
};

} // namespace

PreservedAnalyses AggregatePass::run(Module &M, ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  RunsByFunction Runs;
  for (Function &F : M)
    if (isInstrumented(F) && !backupsIn(make_pointer_range(F)).empty())
      Runs[&F] = findRuns(F, FAM);
  if (Runs.empty())
    return PreservedAnalyses::all();

  PreservedAnalyses Unchanged = PreservedAnalyses::allInSet<CFGAnalyses>();
  bool GlobalsMoved = layOutGlobals(M, Runs, FAM);
  for (auto &[F, InFunction] : Runs) {
    if (GlobalsMoved)
      FAM.invalidate(*F, Unchanged);
    for (const Run &R : InFunction)
      if (R.size() > 1)
        Merger(*F, FAM).mergeRun(R);
  }
  if (GlobalsMoved)
    return PreservedAnalyses::none();
  Unchanged.preserve<FunctionAnalysisManagerModuleProxy>();
  return Unchanged;
}

} // namespace ckpt
