// The functions of the region runtime, as the passes call and recognise them.
#ifndef CKPT_PASSES_REGIONS_RUNTIME_H
#define CKPT_PASSES_REGIONS_RUNTIME_H

#include "ckpt-runtime/regions/abi.h"
#include "support/ir_marks.h"
#include "support/runtime_function.h"

namespace ckpt::rt {

#define CKPT_RUNTIME_FUNCTION(Variable, Name)                                  \
  inline constexpr RuntimeFunction Variable(                                   \
      #Name, static_cast<decltype(&(Name))>(nullptr))
CKPT_RUNTIME_FUNCTION(Begin, __ckpt_begin);
CKPT_RUNTIME_FUNCTION(BeginAt, __ckpt_begin_at);
CKPT_RUNTIME_FUNCTION(Commit, __ckpt_commit);
CKPT_RUNTIME_FUNCTION(Rollback, __ckpt_rollback);
CKPT_RUNTIME_FUNCTION(BeginNested, __ckpt_begin_nested);
CKPT_RUNTIME_FUNCTION(CommitNested, __ckpt_commit_nested);
CKPT_RUNTIME_FUNCTION(RollbackNested, __ckpt_rollback_nested);
CKPT_RUNTIME_FUNCTION(RollbackAt, __ckpt_rollback_at);
CKPT_RUNTIME_FUNCTION(RollbackNestedAt, __ckpt_rollback_nested_at);
CKPT_RUNTIME_FUNCTION(UndoRecord, __ckpt_undo_record);
CKPT_RUNTIME_FUNCTION(Keep, __ckpt_keep);
CKPT_RUNTIME_FUNCTION(RefuseInInitializer, __ckpt_refuse_in_initializer);
CKPT_RUNTIME_FUNCTION(Backup, __ckpt_backup);
CKPT_RUNTIME_FUNCTION(BackupWritten, __ckpt_backup_written);
CKPT_RUNTIME_FUNCTION(BackupLanes, __ckpt_backup_lanes);
CKPT_RUNTIME_FUNCTION(BackupStrided, __ckpt_backup_strided);
CKPT_RUNTIME_FUNCTION(Releasing, __ckpt_releasing);
CKPT_RUNTIME_FUNCTION(AtomicReplaced, __ckpt_atomic_replaced);
CKPT_RUNTIME_FUNCTION(AtomicAdded, __ckpt_atomic_added);
CKPT_RUNTIME_FUNCTION(SharedAdded, __ckpt_shared_added);
CKPT_RUNTIME_FUNCTION(SharedRelease, __ckpt_shared_release);
CKPT_RUNTIME_FUNCTION(SharedHeld, __ckpt_shared_held);
CKPT_RUNTIME_FUNCTION(SharedBuilt, __ckpt_shared_built);
CKPT_RUNTIME_FUNCTION(CountReleasing, __ckpt_count_releasing);
CKPT_RUNTIME_FUNCTION(CountEnded, __ckpt_count_ended);
CKPT_RUNTIME_FUNCTION(Freeing, __ckpt_freeing);
CKPT_RUNTIME_FUNCTION(LastingEffect, __ckpt_lasting_effect);
CKPT_RUNTIME_FUNCTION(LockEvent, __ckpt_lock_event);
CKPT_RUNTIME_FUNCTION(MakeRoom, __ckpt_make_room);
CKPT_RUNTIME_FUNCTION(NoteFrame, __ckpt_note_frame);
CKPT_RUNTIME_FUNCTION(ChunkUp, __ckpt_chunk_up);
CKPT_RUNTIME_FUNCTION(ChunkDown, __ckpt_chunk_down);
CKPT_RUNTIME_FUNCTION(TrimUp, __ckpt_trim_up);
CKPT_RUNTIME_FUNCTION(TrimDown, __ckpt_trim_down);
CKPT_RUNTIME_FUNCTION(UnknownAt, __ckpt_unknown_at);
CKPT_RUNTIME_FUNCTION(FindClone, __ckpt_find_clone);
CKPT_RUNTIME_FUNCTION(AddClones, __ckpt_add_clones);
CKPT_RUNTIME_FUNCTION(Resolve, __ckpt_resolve);
CKPT_RUNTIME_FUNCTION(UnloadImage, __ckpt_unload_image);
CKPT_RUNTIME_FUNCTION(CheckBindings, __ckpt_check_bindings);
CKPT_RUNTIME_FUNCTION(Allocated, __ckpt_allocated);
CKPT_RUNTIME_FUNCTION(Defer, __ckpt_defer);
CKPT_RUNTIME_FUNCTION(Release, __ckpt_release);
CKPT_RUNTIME_FUNCTION(Preserve, __ckpt_preserve);
CKPT_RUNTIME_FUNCTION(Unpreserve, __ckpt_unpreserve);
CKPT_RUNTIME_FUNCTION(BeforeSetjmp, __ckpt_before_setjmp);
CKPT_RUNTIME_FUNCTION(AfterLongjmp, __ckpt_after_longjmp);
CKPT_RUNTIME_FUNCTION(VerifyRegister, __ckpt_verify_register);
CKPT_RUNTIME_FUNCTION(VerifyUnregister, __ckpt_verify_unregister);
CKPT_RUNTIME_FUNCTION(VerifyObject, __ckpt_verify_object);
CKPT_RUNTIME_FUNCTION(VerifyUntracked, __ckpt_verify_untracked);
#undef CKPT_RUNTIME_FUNCTION
inline constexpr RuntimeFunction
    BackupIfOpen("bkp_memory",
                 static_cast<void (*)(const void *, size_t) noexcept>(nullptr));
inline constexpr RuntimeFunction
    LoadImage(CKPT_LOAD_IMAGE_SYMBOL,
              static_cast<decltype(&__ckpt_load_image)>(nullptr));

inline bool isRuntimeCall(const llvm::Value &V) {
  return calleeName(V).starts_with("__ckpt_");
}
inline bool isBegin(const llvm::Value &V) {
  return Begin.isCalledBy(V) || BeginNested.isCalledBy(V);
}
inline bool isNestedRollback(const llvm::Value &V) {
  return RollbackNested.isCalledBy(V) || RollbackNestedAt.isCalledBy(V);
}
inline bool isRollback(const llvm::Value &V) {
  return Rollback.isCalledBy(V) || RollbackAt.isCalledBy(V) ||
         isNestedRollback(V);
}
inline bool isEnd(const llvm::Value &V) {
  return Commit.isCalledBy(V) || CommitNested.isCalledBy(V) || isRollback(V);
}
inline bool isBoundary(const llvm::Value &V) { return isBegin(V) || isEnd(V); }
inline bool isChunkCall(const llvm::Value &V) {
  return ChunkUp.isCalledBy(V) || ChunkDown.isCalledBy(V) ||
         TrimUp.isCalledBy(V) || TrimDown.isCalledBy(V);
}

inline bool isRangeNote(const llvm::Value &V) {
  return calleeName(V) == RangeNoteName;
}

/// Whether \p I is a call that may read or move the log's cursor, or
/// leave for code that does.
bool mayUseLog(const llvm::Instruction &I);

/// Returns the address of the field at \p Offset in the thread's abi::Log.
llvm::Value *logField(llvm::IRBuilderBase &B, size_t Offset);

/// Emits a test of abi::Observed.
llvm::Value *isObserved(llvm::IRBuilderBase &B);

} // namespace ckpt::rt

#endif
