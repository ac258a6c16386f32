// Compares the addresses of backups and accesses.
#ifndef CKPT_PASSES_OPTIMIZE_ADDRESSES_H
#define CKPT_PASSES_OPTIMIZE_ADDRESSES_H

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"

namespace ckpt {

/// Bytes from Begin up to End, as offsets from some base.
struct Span {
  int64_t Begin = 0, End = 0;

  int64_t size() const { return End - Begin; }
  bool contains(Span Other) const {
    return Begin <= Other.Begin && Other.End <= End;
  }
  bool touches(Span Other) const {
    return Begin <= Other.End && Other.Begin <= End;
  }
  Span join(Span Other) const {
    return {std::min(Begin, Other.Begin), std::max(End, Other.End)};
  }
};

/// Two addresses that differ by a constant have the same base.
struct Address {
  const llvm::SCEV *Base;
  int64_t Offset;

  static Address of(const llvm::SCEV *S, llvm::ScalarEvolution &SE);
  static Address of(llvm::Value *Pointer, llvm::ScalarEvolution &SE) {
    return of(SE.getSCEV(Pointer), SE);
  }

  Span span(int64_t Size) const { return {Offset, Offset + Size}; }
};

/// IRBuilder::CreatePtrDiff would add a division, which nothing later folds.
inline llvm::Value *bytesBetween(llvm::IRBuilderBase &B, llvm::Value *From,
                                 llvm::Value *To) {
  return B.CreateSub(B.CreatePtrToInt(To, B.getInt64Ty()),
                     B.CreatePtrToInt(From, B.getInt64Ty()));
}

/// Whether a backup that is due after \p I may be taken before it: execution is
/// sure to get past \p I, in the same region, and without letting another
/// thread in.
bool canBackUpBefore(const llvm::Instruction &I);

} // namespace ckpt

#endif
