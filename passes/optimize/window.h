// Window hoisting, for loops that may stop at any time.
#ifndef CKPT_PASSES_OPTIMIZE_WINDOW_H
#define CKPT_PASSES_OPTIMIZE_WINDOW_H

#include "optimize/hoist_context.h"
#include "support/llvm_compat.h"

#include "llvm/Support/Error.h"

namespace ckpt {

class Window {
public:
  using Assumptions = SCEVPredicates;

  /// Does the part of the work that keeps the analyses valid. An error says why
  /// \p L can have no window.
  static llvm::Expected<Window> prepare(llvm::Loop &L, HoistContext &Context);

  llvm::Loop &loop() const { return *L; }

  /// Does the rest. The loop must be in LCSSA form, and no analysis survives.
  void finish();

private:
  Window(llvm::Loop &L, Backup Element, int64_t Stride)
      : L(&L), Element(Element), Stride(Stride) {}

  bool isUp() const { return Stride > 0; }
  llvm::Value *isBeyond(llvm::IRBuilderBase &B, llvm::Value *Address,
                        llvm::Value *Limit) const;
  llvm::Value *elementsBetween(llvm::IRBuilderBase &B, llvm::Value *From,
                               llvm::Value *To) const;

  void addCursor(const llvm::SCEVAddRecExpr &Path, const Assumptions &Assumed,
                 HoistContext &Context);
  void trimOnExit(llvm::Loop::Edge Exit, bool IsCurrentReached,
                  HoistContext &Context);
  void addFastLoop();
  void openInLoop();

  llvm::Loop *L;
  Backup Element;
  int64_t Stride;

  /// The addresses of the first element, of this iteration's, and of the next.
  llvm::Value *First = nullptr;
  llvm::PHINode *Current = nullptr;
  llvm::Value *Next = nullptr;
  /// The address of the last element that gets a record of its own.
  llvm::Value *LastSingle = nullptr;
  /// The iteration in which the latch leaves the loop, if that is known.
  llvm::Value *LastIteration = nullptr;
  /// The furthest element that is covered, or `Closed`.
  llvm::AllocaInst *Bound = nullptr;
  llvm::Value *Closed = nullptr;
};

} // namespace ckpt

#endif
