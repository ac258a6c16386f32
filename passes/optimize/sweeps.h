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
  llvm::Value *Pointer;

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
  llvm::Value *Element; ///< The address of one of its accesses.

  /// The start and size of what \p First, some bytes of the first iteration,
  /// cover by the end of iteration \p Last.
  std::pair<const llvm::SCEV *, const llvm::SCEV *>
  over(Span First, const llvm::SCEV *Last, llvm::ScalarEvolution &SE) const;
};

/// A copy of a byte costs far less than a record, but not nothing.
constexpr int64_t MaxBytesCopiedPerBackup = 128;

/// The number of the last iteration, as a word, if \p L leaves only from its
/// latch and that is known on entry. Else null.
const llvm::SCEV *lastIterationOf(const llvm::Loop &L,
                                  llvm::ScalarEvolution &SE);

/// \p L must leave only from its latch.
llvm::SmallVector<Sweep> findSweeps(const llvm::Loop &L,
                                    const llvm::DominatorTree &DT,
                                    llvm::ScalarEvolution &SE);

/// \p S as it is when \p L comes to its header from \p From. Only the header's
/// phis that are no recurrences are replaced.
const llvm::SCEV *comingFrom(const llvm::BasicBlock *From, const llvm::Loop &L,
                             const llvm::SCEV *S, llvm::ScalarEvolution &SE);

} // namespace ckpt

#endif
