// Everything that one pass leaves in the IR for another: attributes, metadata,
// module flags, and calls that only stand for something. Each entry names the
// pass that adds it. What compiled code shares with a runtime is in that
// runtime's abi.h instead, and what the Clang plugin tells ckpt-prepare is in
// regions/frontend/source_facts.h.
//
// One mark has no name. ckpt-prepare puts each load of the source in an access
// group, which LLVM drops if it speculates the load. See
// regions/analysis/source_reads.h.
#ifndef CKPT_PASSES_SUPPORT_IR_MARKS_H
#define CKPT_PASSES_SUPPORT_IR_MARKS_H

#include "llvm/IR/Module.h"

namespace ckpt {

//===----------------------------------------------------------------------===//
// Module flags
//===----------------------------------------------------------------------===//

/// Each of these says that a pass has run on the module, and must not again.
constexpr const char *PreparedFlag = "ckpt.prepared";
constexpr const char *InstrumentedFlag = "ckpt.instrumented";
constexpr const char *TracedFlag = "ckpt.traced";
constexpr const char *GuardedFlag = "ckpt-redundant";
constexpr const char *HostExecutorFlag = "ckpt.host-executor";
constexpr const char *LoggedFlag = "ckpt.log";
constexpr const char *InjectedFlag = "ckpt.inject";

/// Some operation was allowed to be contracted before its function was pinned.
/// See regions/instrument/arithmetic.cpp.
constexpr const char *ContractsFlag = "ckpt.contracts";

/// With the number of an optimisation appended, this flag says that the link
/// must leave that optimisation out. ckpt-defer-to-link sets it.
constexpr const char *WithoutFlagPrefix = "ckpt.without.";

/// Sets the module flag \p Name, and returns false if it was already set.
inline bool claimModule(llvm::Module &M, llvm::StringRef Name) {
  if (M.getModuleFlag(Name))
    return false;
  M.addModuleFlag(llvm::Module::Max, Name, 1);
  return true;
}

//===----------------------------------------------------------------------===//
// From ckpt-check-purity
//===----------------------------------------------------------------------===//

/// On a function that is declared pure or const, and on a call to one, if the
/// body that will run could not be checked.
constexpr const char *DeclaredPureAttribute = "ckpt-declared-pure";

//===----------------------------------------------------------------------===//
// From ckpt-tag-shared-counts
//===----------------------------------------------------------------------===//

/// Prefixes of the memory model relaxation annotations on the accesses to a
/// count of std::shared_ptr. LLVM keeps those when it merges instructions, and
/// they relax nothing, since each prefix has only one tag.
constexpr const char *SharedReleaseTag = "ckpt-shared-release";
constexpr const char *SharedAccessTag = "ckpt-shared-access";

//===----------------------------------------------------------------------===//
// From ckpt-prepare
//===----------------------------------------------------------------------===//

/// On the definition of a CKPT_PRESERVE global.
constexpr const char *PreservedAttribute = "ckpt-preserved";
/// On a CKPT_UNTRACKED function. ckpt-defer-to-link copies it to the calls, and
/// ckpt-host-executor puts it on kernels.
constexpr const char *UntrackedAttribute = "ckpt-untracked";

/// A call of this function makes its arguments look escaped, and a global with
/// the second name does so for the globals that it lists. Instrumentation
/// removes both. See regions/exposure.h.
constexpr const char *ExposeFunction = "__ckpt_expose";
constexpr const char *ExposedGlobals = "ckpt.exposed";

/// A call of this function stands for one of __ckpt_lock_event, should it end
/// up in a region. See regions/locks/marks.h.
constexpr const char *LockMarkFunction = "__ckpt_lock_mark";
/// On a library's function that synchronises through atomics. It is untracked
/// once the program has started a thread.
constexpr const char *SynchronizesAttribute = "ckpt-synchronizes";

//===----------------------------------------------------------------------===//
// From ckpt-note-ranges
//===----------------------------------------------------------------------===//

/// A call of this function, before a loop, gives a range that is likely to hold
/// the loop's scattered stores. See regions/optimize/range_notes.h.
constexpr const char *RangeNoteName = "__ckpt_range_note";
/// On a function whose loops have been given their notes.
constexpr const char *RangeNotesAttribute = "ckpt-range-notes";
/// On a function in which the vectoriser may speculate a load and leave it in
/// its access group. No load there counts as a read of the source.
constexpr const char *MaySpeculateAttribute = "ckpt-may-speculate";

//===----------------------------------------------------------------------===//
// From ckpt-defer-to-link and ckpt-resume-at-link
//===----------------------------------------------------------------------===//

/// On each function whose instrumentation was put off until the link.
constexpr const char *DeferredAttribute = "ckpt-deferred";
/// On a call to a declared function that a table describes. The description
/// still holds if the link brings the definition into the module.
constexpr const char *DescribedAttribute = "ckpt-described";
/// On the program's own definition of a name that a table describes. Regions
/// call its clone, and ignore the description.
constexpr const char *OverrideAttribute = "ckpt-override";
/// On a definition of which other files may have a copy.
constexpr const char *SharedAttribute = "ckpt-odr";
/// On a definition with that attribute if the linker chose another file's copy.
/// It is kept only until its instrumented clone has been made.
constexpr const char *BorrowedAttribute = "ckpt-borrowed";
/// This named metadata holds the text of the user's tables of effects.
constexpr const char *EmbeddedTables = "ckpt.effects";

//===----------------------------------------------------------------------===//
// From ckpt-instrument and the placement pass
//===----------------------------------------------------------------------===//

/// On a function whose backups are still calls, which passes may move.
/// ckpt-inline removes it.
constexpr const char *InstrumentedAttribute = "ckpt-instrumented";
/// On an instrumented clone, which runs only inside regions.
constexpr const char *CloneAttribute = "ckpt-clone";
/// On a function that was instrumented as its file was compiled. Link-time
/// optimisation must not inline it, copy it or instrument it again.
constexpr const char *FinishedAttribute = "ckpt-finished";
/// With a function's name appended, this named metadata says that the module
/// already has a constructor that calls the function, for the `startup` effect.
constexpr const char *StartupMarkPrefix = "ckpt.startup.";

/// Metadata on a call of __ckpt_backup. Read and write it through `Backup`, in
/// regions/backup.h. The first says that only the store which follows relies on
/// the backup. The second says that the program must write all of its bytes.
/// The third is on a merged backup, and gives the size of its narrowest store.
constexpr const char *SoleStoreKind = "ckpt.sole";
constexpr const char *WrittenKind = "ckpt.written";
constexpr const char *GrainKind = "ckpt.grain";

/// Metadata for the coverage verifier. On a write, the first gives the reason
/// why it needs no backup, and on a branch, why a backup may be skipped. The
/// second is on a call whose callee's writes are backed up by the caller.
constexpr const char *ExemptKind = "ckpt.exempt";
constexpr const char *SummarizedKind = "ckpt.summarized";

//===----------------------------------------------------------------------===//
// From ckpt-host-executor
//===----------------------------------------------------------------------===//

/// On the function through which the host executor runs a kernel's threads.
constexpr const char *KernelEntryAttribute = "ckpt-kernel-entry";

} // namespace ckpt

#endif
