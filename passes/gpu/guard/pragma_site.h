// A launch under `#pragma redundant`, as Clang emits it. The markers are those
// of <ckpt/redundant.h>.
#ifndef CKPT_PASSES_GPU_GUARD_PRAGMA_SITE_H
#define CKPT_PASSES_GPU_GUARD_PRAGMA_SITE_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

namespace ckpt {

/// One variable of an `in` or `out` clause.
struct ClauseItem {
  llvm::CallInst *Call;

  /// A pointer's value, or the address of anything else.
  llvm::Value *data() const { return Call->getArgOperand(0); }
  llvm::Value *nameString() const { return Call->getArgOperand(1); }
  bool isOut() const { return constant(2); }
  bool isSection() const { return constant(3); }
  llvm::Value *first() const { return Call->getArgOperand(4); }
  llvm::Value *count() const { return Call->getArgOperand(5); }
  /// The bytes in one unit of `first` and `count`.
  uint64_t stride() const { return constant(6); }
  uint64_t elementSize() const { return constant(7); }
  uint64_t element() const { return constant(8); }

  bool isPointer() const;
  llvm::StringRef name() const;

private:
  uint64_t constant(unsigned Index) const {
    return llvm::cast<llvm::ConstantInt>(Call->getArgOperand(Index))
        ->getZExtValue();
  }
};

struct PragmaSite {
  llvm::CallInst *Marker;
  llvm::SmallVector<ClauseItem> Ins, Outs;
  /// The calls of __cudaPushCallConfiguration and of the kernel's stub. A
  /// call such as cudaLaunchKernel has only the latter, and a statement that is
  /// not a launch has neither.
  llvm::CallBase *Configuration = nullptr, *Launch = nullptr;

  llvm::Value *isTmr() const { return Marker->getArgOperand(0); }
  llvm::Value *file() const { return Marker->getArgOperand(1); }
  llvm::Value *line() const { return Marker->getArgOperand(2); }
  llvm::Value *retries() const { return Marker->getArgOperand(3); }
  llvm::Value *tolerance() const { return Marker->getArgOperand(4); }
  llvm::Value *sample() const { return Marker->getArgOperand(5); }

  /// Whether the clauses let replicas run on copies of the outputs.
  bool allowsRedirection() const;

  void eraseMarkers();
};

llvm::SmallVector<PragmaSite, 0> findPragmaSites(llvm::Module &M);

} // namespace ckpt

#endif
