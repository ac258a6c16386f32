// The ranges that a loop is sure to access. Beyond plain sweeps, it finds those
// that inner loops make up together, a row or a tile in each iteration.
#ifndef CKPT_PASSES_OPTIMIZE_EXTENTS_H
#define CKPT_PASSES_OPTIMIZE_EXTENTS_H

#include "optimize/sure_path.h"

namespace ckpt {

/// It holds if the conditions do.
struct Extent {
  llvm::Value *Element; ///< The address of one of its accesses.
  const llvm::SCEV *Start, *Size;
  Conditions If = {};
};
using Extents = llvm::SmallVector<Extent, 2>;

class ExtentFinder {
public:
  ExtentFinder(SurePaths &Paths, llvm::DominatorTree &DT,
               llvm::ScalarEvolution &SE)
      : Paths(Paths), DT(DT), SE(SE) {}

  /// Of a clear loop.
  Extents ofNest(llvm::Loop &L);

  /// Of one step of a path. It looks only one loop deep.
  Extents ofStep(const Step &S);

private:
  Extents ofSweeps(const llvm::Loop &L);
  Extents ofBlock(llvm::BasicBlock &BB);
  Extents ofFirstIteration(const llvm::Loop &L);

  SurePaths &Paths;
  llvm::DominatorTree &DT;
  llvm::ScalarEvolution &SE;
};

} // namespace ckpt

#endif
