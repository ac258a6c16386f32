// ckpt-aggregate merges the backups of a run whose bytes adjoin or overlap.
// First it lays out globals so that more of them do.
//
//   __ckpt_backup(&p->x, 4); p->x = 1;        __ckpt_backup(&p->x, 8);
//   __ckpt_backup(&p->y, 4); p->y = 2;   =>   p->x = 1; p->y = 2;
//
// It never bridges a gap, whose bytes may be another thread's.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-aggregate

#include "optimize/addresses.h"
#include "optimize/global_layout.h"
#include "passes.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"

#define DEBUG_TYPE "ckpt-aggregate"

using namespace llvm;

namespace ckpt {
namespace {

struct Piece {
  Backup TheBackup;
  Span Bytes;
  unsigned Order; ///< In its run.
};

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
    sort(Pieces, [](const Piece &A, const Piece &B) {
      return A.Bytes.Begin < B.Bytes.Begin;
    });
    while (!Pieces.empty()) {
      Span Whole = Pieces.front().Bytes;
      size_t Count = 1;
      for (; Count < Pieces.size() && Whole.touches(Pieces[Count].Bytes);
           ++Count)
        Whole = Whole.join(Pieces[Count].Bytes);
      if (Count > 1)
        merge(Pieces.take_front(Count), Whole);
      Pieces = Pieces.drop_front(Count);
      if (!Pieces.empty())
        reportGap(Pieces.front(), Whole);
    }
  }

  void merge(ArrayRef<Piece> Pieces, Span Whole) {
    const Piece &First =
        *min_element(Pieces, [](const Piece &A, const Piece &B) {
          return A.Order < B.Order;
        });
    ORE.emit([&] {
      return OptimizationRemark(DEBUG_TYPE, "Merged", First.TheBackup.call())
             << "merged " << ore::NV("Backups", Pieces.size())
             << " backups into one of " << ore::NV("Bytes", Whole.size())
             << " bytes";
    });
    IRBuilder<> B(First.TheBackup.call());
    Value *Start = First.TheBackup.address();
    if (int64_t Shift = Whole.Begin - First.Bytes.Begin)
      Start = B.CreatePtrAdd(Start, B.getInt64(Shift));
    Backup::create(B, Start, B.getInt64(Whole.size()));
    for (const Piece &P : Pieces)
      P.TheBackup.erase();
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
