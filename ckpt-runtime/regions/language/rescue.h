// Lets an exception outlive the rollback of the region that made it.
//
// The rollback gives back to the older state whatever the exception has taken
// from it, and undoes each count that the exception has raised. So a trial of
// its destructor first shows what it owns, and it is made independent:
//
//   the destructor            so the exception
//   frees a new block         keeps the block
//   frees an older block      gets a copy of the block
//   lowers an older count     gets that much added to the restored count
//   lowers a new count        is left as the only owner
//
// If it has taken something that is released in any other way, the rollback
// aborts with a message. If it may own something that no destructor releases,
// such as a raw pointer that its handler deletes, the rollback warns.
#ifndef CKPT_RUNTIME_REGIONS_LANGUAGE_RESCUE_H
#define CKPT_RUNTIME_REGIONS_LANGUAGE_RESCUE_H

#include "regions/language/trial.h"

namespace ckpt::rt {

/// Drops an exception_ptr's reference to \p exception. \p release is the
/// library's function for that.
void releaseExceptionPointer(uintptr_t exception, uintptr_t release, uintptr_t);

class Rescue {
public:
  /// The innermost region's living exceptions, if they have destructors.
  Array<Thrown> exceptions;

  /// \p liveStack is the lowest address of the frames that outlast the
  /// rollback.
  void beforeRestore(uintptr_t liveStack);
  /// Adds the exceptions' references to the restored counts.
  void afterRestore();
  /// Records those additions in the region around, which is the innermost by
  /// now.
  void afterNestedRollback();
  void release();

private:
  /// What the rollback will do to the int of a Trial::Change.
  struct Undoing {
    int drop = 0;
    bool overwrites = false;
  };
  /// An amount to add to a count.
  struct Credit {
    int *count;
    int amount;
    bool isShared, isPaid;
  };

  void separate();
  void readUndoings();
  void readRestoredPointers();
  bool lendReferences();
  bool copyOlderBlocks();
  bool trimNewCounts();
  void checkNewCounts();
  void checkHandlersBlocks();
  void warnOfRawPointers();
  void creditCounts();
  void creditDeferredCalls();

  bool isOnHeap(uintptr_t address) const;
  bool holdsMoved(bool onHeapOnly) const;
  template <class Predicate> bool holdsEmptied(Predicate counts) const;
  bool holdsCounted() const;
  bool holdsHandle() const;

  uintptr_t liveStack;
  OwnedBlocks blocks;
  Trial trial;
  /// One for each of the trial's changes.
  Array<Undoing> undoings;
  /// The sorted counts that are one too high while the trials last.
  Array<int *> lent;
  Array<Credit> credits;
  /// The older pointers that the rollback will put back, sorted.
  Array<uintptr_t> restoredPointers;
};

} // namespace ckpt::rt

#endif
