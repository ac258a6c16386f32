// A sweep is a set of accesses that every iteration of a loop makes, and that
// together move through memory without leaving a gap. The bytes of a sweep are
// the only ones that a loop is sure to touch, and so the only ones that may be
// backed up ahead of it.
#ifndef CKPT_PASSES_OPTIMIZE_SWEEPS_H
#define CKPT_PASSES_OPTIMIZE_SWEEPS_H

#include "optimize/addresses.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace ckpt {

/// The bytes that the program is sure to access with a plain load or store, or
/// that a backup saves.
struct Access {
  Address At;
  int64_t Size;

  static std::optional<Access> of(llvm::Instruction &I,
                                  llvm::ScalarEvolution &SE,
                                  bool TrustsAnyLoad = false);
  Span span() const { return At.span(Size); }
};

/// The constant step of \p Base in \p L, or zero.
int64_t strideIn(const llvm::Loop &L, const llvm::SCEV *Base,
                 llvm::ScalarEvolution &SE);

/// Whether the region accesses \p Bytes of \p Base on every way into \p L.
/// With \p IsCarried, the loop takes each element's value from the iteration
/// before. The optimiser's load for the first one then counts too.
bool isAccessedOnEntry(const llvm::Loop &L, const llvm::SCEV *Base, Span Bytes,
                       bool IsCarried, const llvm::DominatorTree &DT,
                       llvm::ScalarEvolution &SE);

struct Sweep {
  const llvm::SCEVAddRecExpr *Base;
  int64_t Stride;
  Span Bytes; ///< Of one iteration. It is at least as long as the stride.
};

/// \p L must leave only from its latch.
llvm::SmallVector<Sweep> findSweeps(const llvm::Loop &L,
                                    const llvm::DominatorTree &DT,
                                    llvm::ScalarEvolution &SE);

} // namespace ckpt

#endif
