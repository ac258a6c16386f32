// Window hoisting, for loops that may stop at any time.
#ifndef CKPT_PASSES_OPTIMIZE_WINDOW_H
#define CKPT_PASSES_OPTIMIZE_WINDOW_H

#include "optimize/hoist_context.h"
#include "optimize/sure_path.h"

#include "llvm/Support/Error.h"

namespace ckpt {

class Window {
public:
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
  llvm::Value *elementsBetween(llvm::IRBuilderBase &B, llvm::Value *From,
                               llvm::Value *To) const;

  llvm::Value *keepBefore(const llvm::SCEV *S, HoistContext &Context) const;
  void chooseVariable(const llvm::SCEVAddRecExpr &Path, HoistContext &Context);
  llvm::Value *elementAt(llvm::IRBuilderBase &B, llvm::Value *V) const;
  void addCursor(const llvm::SCEVAddRecExpr &Path, const Conditions &Assumed,
                 HoistContext &Context);
  void trimOnExit(llvm::Loop::Edge Exit, bool IsCurrentReached,
                  HoistContext &Context);
  llvm::BasicBlock *testBeforeEntry(llvm::BasicBlock &Preheader);
  llvm::Instruction *addCopy(llvm::IRBuilderBase &B, llvm::BasicBlock &Like,
                             llvm::Value *From, llvm::Value *Further);
  void startWithSingles(llvm::BasicBlock &Entry);
  void goOnInChunks();

  llvm::Loop *L;
  Backup Element;
  int64_t Stride;

  /// The element's address is Phi * Scale + Rest.
  struct {
    llvm::PHINode *Phi;
    int64_t Scale;
    llvm::Value *Rest;
  } Variable = {};
  /// The addresses of the first element, and of this iteration's.
  llvm::Value *First = nullptr, *Current = nullptr;
  /// The last iteration whose element gets a record of its own.
  llvm::Value *LastSingle = nullptr;
  /// The iteration in which the latch leaves the loop, if that is known.
  llvm::Value *LastIteration = nullptr;
  /// The furthest element that is covered, or `Closed`.
  llvm::AllocaInst *Bound = nullptr;
  llvm::Value *Closed = nullptr;
};

} // namespace ckpt

#endif
