// The IR for the runtime's fast paths. It mirrors abi.h.
#ifndef CKPT_PASSES_OPTIMIZE_FAST_PATHS_H
#define CKPT_PASSES_OPTIMIZE_FAST_PATHS_H

#include "support/backup.h"

namespace ckpt {

/// The tag in the header of a short backup's record.
uint64_t tagOf(Backup B);

/// Marks all that it makes, so that sanitizers leave it alone.
class LogBuilder : public llvm::IRBuilder<> {
public:
  explicit LogBuilder(llvm::Instruction *Before);

  llvm::Value *loadCursor() {
    return load(offsetof(abi::Log, cursor), getPtrTy());
  }
  void storeCursor(llvm::Value *V) { store(offsetof(abi::Log, cursor), V); }

  /// Appends the records of \p Backups, which are short and fit in the log's
  /// slack, at \p Cursor. Leaves the builder after the last, and returns the
  /// new cursor. The calls are left for the caller to erase.
  llvm::Value *append(llvm::ArrayRef<Backup> Backups, llvm::Value *Cursor);

  /// Appends the record of a short backup by calling a function made for its
  /// size.
  void appendByCall(Backup B);

  /// The last word of a short backup's record.
  llvm::Value *header(llvm::Value *Address, uint64_t Tag);
  /// Appends a record of up to a word.
  void appendWord(llvm::Value *Old, llvm::Value *Header);

  llvm::Value *isInState(abi::State State);
  void beginSlowly();

  /// If \p Call, which the builder stands before, is a call to the runtime with
  /// a fast path other than a backup's, puts that around it.
  void addFastPath(llvm::CallInst &Call);

private:
  llvm::Value *field(size_t Offset);
  llvm::Value *load(size_t Offset, llvm::Type *T) {
    return CreateLoad(T, field(Offset));
  }
  void store(size_t Offset, llvm::Value *V) { CreateStore(V, field(Offset)); }

  /// Moves \p Slow to a branch of its own, taken unless \p IsFast, and moves
  /// the builder to the other.
  void branchAround(llvm::CallInst &Slow, llvm::Value *IsFast);
  void setState(abi::State State);

  llvm::Value *ensureRoom(llvm::Value *Cursor);
  void copyOldBytes(Backup B, uint64_t Size, llvm::Value *To);
  void inlineBegin(llvm::CallInst &Call);
  void inlineCommit(llvm::CallInst &Call);
  void inlineNoteFrame(llvm::CallInst &Call);
  void inlineNamedTwin(llvm::CallInst &Call);
};

} // namespace ckpt

#endif
