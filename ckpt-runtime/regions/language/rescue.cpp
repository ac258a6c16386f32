#include "regions/language/rescue.h"

#include "regions/language/allocators.h"
#include "support/failure.h"
#include "support/keep_errno.h"

#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

extern "C" [[gnu::weak]] void addExceptionReference(uintptr_t *pointer) asm(
    "_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv");

namespace ckpt::rt {

using Change = Trial::Change;

/// A count that no trial has shown is looked for this close after a pointer.
constexpr uintptr_t CountReach = 16;
constexpr uintptr_t UsualStackSize = 8 << 20;
/// Each round of trials frees one more layer of new objects that have lost
/// their other owners. Deeper layers leak.
constexpr unsigned MaxTrimmingRounds = 16;

[[noreturn]] static void failToSeparate(const char *why) {
  fail("cannot roll back: an exception holds something from before the region, "
       "which the rollback gives back to its owner, and %s. Copy data into the "
       "exception, or throw it after try_commit",
       why);
}

static void warnOfOwnership() {
  static Warning warning;
  warning.once(
      "an exception holds a pointer or a handle that the rollback gives "
      "back to its owner. The handler must not release it, and sees the "
      "restored data. If the exception should own it, throw it by value "
      "in a class that frees it, such as std::unique_ptr");
}

static bool isInImage(uintptr_t address) {
  Dl_info image;
  return dladdr(reinterpret_cast<void *>(address), &image);
}

/// Visits the records of the region that is being rolled back, newest first.
template <class Visitor> static void forEachUndone(Visitor visit) {
  forEachRecord(context().log.innermostSegment(), __ckpt_log.cursor, visit);
}

/// Calls visit(address, old) on each whole Word that the rollback will change.
template <class Word, class Visitor>
static void forEachRestored(Visitor visit) {
  forEachUndone([&](const Record &record) {
    record.forEachRun([&](Range run, const char *old) {
      for (uintptr_t at = (run.begin + sizeof(Word) - 1) & -sizeof(Word);
           at + sizeof(Word) <= run.end; at += sizeof(Word))
        if (Word before = load<Word>(old + (at - run.begin));
            before != load<Word>(reinterpret_cast<void *>(at)))
          visit(at, before);
    });
  });
}

/// Visits the address of each int that the rollback will change.
template <class Visitor> static void forEachChangedCount(Visitor visit) {
  forEachRestored<int>([&](uintptr_t at, int) { visit(at); });
  forEachUndone([&](const Record &record) {
    record.forEachSum([&](Range integer, uint64_t) { visit(integer.begin); });
  });
  const References &references = context().references;
  for (size_t i = context().firstReference(); i != references.size(); ++i)
    visit(addressOf(references[i].count));
}

//===----------------------------------------------------------------------===//
// Signs that an exception holds something older
//===----------------------------------------------------------------------===//

bool Rescue::isOnHeap(uintptr_t address) const {
  auto *page = reinterpret_cast<void *>(address & -uintptr_t(getpagesize()));
  unsigned char isResident;
  return address - liveStack + UsualStackSize > 2 * UsualStackSize &&
         mincore(page, 1, &isResident) == 0 && !isInImage(address);
}

void Rescue::readRestoredPointers() {
  restoredPointers.clear();
  forEachRestored<uintptr_t>([&](uintptr_t at, uintptr_t old) {
    old = untagged(old);
    if (blocks.firstWordFrom(old) == old && !blocks.find(at))
      restoredPointers.push(old);
  });
  std::sort(restoredPointers.begin(), restoredPointers.end());
}

/// Whether the rollback gives back a pointer that an exception holds.
bool Rescue::holdsMoved(bool onHeapOnly) const {
  return std::any_of(
      restoredPointers.begin(), restoredPointers.end(),
      [&](uintptr_t pointer) { return !onHeapOnly || isOnHeap(pointer); });
}

/// Does as holdsMoved for the pointers that \p counts accepts, if their places
/// look moved from: those hold null, or a pointer to their own storage.
template <class Predicate> bool Rescue::holdsEmptied(Predicate counts) const {
  constexpr uintptr_t OwnStorageReach = 32;
  const Range dead = deadStack(liveStack);
  bool holds = false;
  forEachRestored<uintptr_t>([&](uintptr_t at, uintptr_t old) {
    uintptr_t now = load(reinterpret_cast<void *>(at));
    bool isEmptied =
        now == 0 || now - at + OwnStorageReach <= 2 * OwnStorageReach;
    holds =
        holds || (isEmptied && blocks.firstWordFrom(old) == old &&
                  !blocks.find(at) && counts(old, dead.overlaps({at, at + 1})));
  });
  return holds;
}

/// Whether the rollback changes what may be the count of a block that an
/// exception points to.
bool Rescue::holdsCounted() const {
  bool holds = false;
  forEachChangedCount([&](uintptr_t count) {
    uintptr_t block = blocks.firstWordFrom(count - CountReach + 1);
    holds = holds || (block <= count && !blocks.find(count) && isOnHeap(block));
  });
  return holds;
}

/// Whether an exception holds an integer that the region replaced with -1, as
/// the move of a file descriptor does.
bool Rescue::holdsHandle() const {
  bool holds = false;
  forEachRestored<int>([&](uintptr_t at, int old) {
    holds =
        holds || (old > 0 && load<int>(reinterpret_cast<void *>(at)) == -1 &&
                  !blocks.find(at) && blocks.holdsInteger(old));
  });
  return holds;
}

//===----------------------------------------------------------------------===//
// Counts
//===----------------------------------------------------------------------===//

/// Whether \p change lowers a number, as opposed to changing a pointer.
static bool lowersCount(const Change &change) {
  constexpr unsigned MinPointerBits = 44, MaxPointerBits = 48;
  uint64_t word =
      load(reinterpret_cast<void *>(addressOf(change.address) & -8));
  bool isPointer = word >> MinPointerBits != 0 && word >> MaxPointerBits == 0 &&
                   word % 8 == 0 && change.drop != 1;
  return change.drop > 0 && change.after >= 0 && !isPointer;
}

/// Whether \p change and the one after it end both counts of a shared_ptr,
/// which follow a pointer to virtual functions.
static bool endsSharedPointer(const Change &change, const Change *end) {
  const Change *weak = &change + 1;
  return addressOf(change.address) % 8 == 0 && weak != end &&
         weak->address == change.address + 1 && weak->after == 0 &&
         addressOf(change.address) % PageSize != 0 &&
         isInImage(load(change.address - 2));
}

void Rescue::readUndoings() {
  const Array<Change> &changes = trial.changes;
  undoings.assign(changes.size(), {});
  auto forEachChangeIn = [&](Range range, auto visit) {
    for (const Change *change = std::partition_point(
             changes.begin(), changes.end(),
             [=](Change c) { return addressOf(c.address + 1) <= range.begin; });
         change != changes.end() && addressOf(change->address) < range.end;
         ++change)
      visit(*change->address, undoings[change - changes.begin()]);
  };
  forEachUndone([&](const Record &record) {
    record.forEachRun([&](Range run, const char *old) {
      forEachChangeIn(run, [&](const int &now, Undoing &undoing) {
        Range part = run.intersect(Range::of(&now, sizeof now));
        uint32_t restored = uint32_t(now) - undoing.drop;
        std::copy_n(old + (part.begin - run.begin), part.size(),
                    reinterpret_cast<char *>(&restored) + part.begin % 4);
        undoing = {int(now - restored), /*overwrites=*/true};
      });
    });
    record.forEachSum([&](Range integer, uint64_t sum) {
      forEachChangeIn({integer.begin, integer.begin + 1},
                      [&](const int &, Undoing &undoing) {
                        undoing.drop =
                            int(undoing.drop + (sum << integer.begin % 4 * 8));
                      });
    });
  });
}

/// If an exception has the last references to an older object, the rollback
/// will give one back. This adds it meanwhile, so that the next trial shows the
/// object as shared. Returns whether it added any.
bool Rescue::lendReferences() {
  bool hasTaken =
      blocks.hasCopies() || holdsMoved(/*onHeapOnly=*/false) ||
      std::any_of(trial.calls.begin(), trial.calls.end(), [&](Action &call) {
        return !blocks.find(call.arguments[0]);
      });
  size_t known = lent.size();
  for (const Change &change : trial.changes) {
    if (change.after != 0 || !lowersCount(change) ||
        blocks.find(addressOf(change.address)) ||
        std::binary_search(lent.begin(), lent.begin() + known, change.address))
      continue;
    // In a block that is freed, a number that goes to zero may well be a size.
    if (trial.freed.overlaps(Range::of(change.address, 1))
            ? change.isAtomic || endsSharedPointer(change, trial.changes.end())
            : hasTaken &&
                  undoings[&change - trial.changes.begin()].drop < change.drop)
      lent.push(change.address);
  }
  for (size_t i = known; i != lent.size(); ++i)
    __atomic_fetch_add(lent[i], 1, __ATOMIC_RELAXED);
  std::sort(lent.begin(), lent.end());
  return lent.size() != known;
}

/// The rollback takes away all other owners of a new object, so its count comes
/// down to the exceptions' references. Returns whether any count did.
bool Rescue::trimNewCounts() {
  bool hasTrimmed = false;
  const int *ended = nullptr;
  for (const Change &change : trial.changes) {
    const OwnedBlocks::Block *block = blocks.find(addressOf(change.address));
    if (change.after == 0)
      ended = change.address;
    // The weak count of a shared_ptr includes one for all strong references.
    bool awaitsStrong = block && addressOf(change.address) % 8 == 4 &&
                        change.address[-1] != 0 && ended != change.address - 1;
    if (block && !block->hasOtherOwner && lowersCount(change) &&
        change.after != 0 && !awaitsStrong) {
      *change.address -= change.after;
      hasTrimmed = true;
    }
  }
  return hasTrimmed;
}

/// No trial shows what a new object owns if its count stays above zero.
void Rescue::checkNewCounts() {
  if (std::none_of(trial.changes.begin(), trial.changes.end(),
                   [&](const Change &change) {
                     return blocks.find(addressOf(change.address)) &&
                            lowersCount(change) && change.after != 0;
                   }))
    return;
  readRestoredPointers();
  if (holdsMoved(/*onHeapOnly=*/true) || holdsCounted())
    failToSeparate("it holds it through an object that has other owners");
}

void Rescue::creditCounts() {
  bool hasMoved = blocks.hasCopies() || holdsMoved(/*onHeapOnly=*/false);
  bool hasOtherEffects = trial.hasLastingEffects;
  for (const Change &change : trial.changes) {
    if (blocks.find(addressOf(change.address)))
      continue;
    Undoing undoing = undoings[&change - trial.changes.begin()];
    // A store of zero is not a decrement, unless the region had counted up from
    // zero. Nor does an exception own a share in just any global counter.
    if (!lowersCount(change) ||
        (undoing.drop < change.drop &&
         (change.after == 0 ||
          !(hasMoved || undoing.overwrites || change.isAtomic ||
            isOnHeap(addressOf(change.address)))))) {
      hasOtherEffects = true;
      static Warning warning;
      if (undoing.drop != 0)
        warning.once("the destructor of an exception changes data that the "
                     "rollback restores, so it may undo its constructor's work "
                     "a second time. Throw it after try_commit");
      continue;
    }
    // Another thread must not see the count without this reference.
    bool paysNow =
        change.isAtomic && !undoing.overwrites && !__libc_single_threaded;
    if (paysNow)
      __atomic_fetch_add(change.address, change.drop, __ATOMIC_RELAXED);
    credits.push({change.address, change.drop, /*isShared=*/false, paysNow});
  }
  for (auto [count, amount] : trial.shared)
    credits.push({count, amount, /*isShared=*/true, /*isPaid=*/false});

  // A moved pointer may only lead to a count. If there is none, it may be to a
  // block that the destructor gives back to a pool.
  if (hasOtherEffects &&
      (blocks.hasCopies() || (trial.hasLastingEffects && holdsHandle()) ||
       (credits.empty() && holdsMoved(/*onHeapOnly=*/true))))
    failToSeparate("destroying both would repeat a destructor's side effects");
}

/// No rollback undoes the copy of an exception_ptr, but it does undo a move.
void Rescue::creditDeferredCalls() {
  for (Action &call : trial.calls) {
    uintptr_t &held = call.arguments[0];
    if (freesHeapBlock(call) || blocks.find(held))
      continue;
    if (call.function == releaseToArena)
      failToSeparate("that is part of a monotonic_buffer_resource");
    bool isMoved = std::binary_search(restoredPointers.begin(),
                                      restoredPointers.end(), held);
    if (call.function != releaseExceptionPointer) {
      if (isMoved)
        failToSeparate("only a library knows how to copy it");
    } else if (isMoved || blocks.hasCopies()) {
      addExceptionReference(&held);
    }
  }
}

//===----------------------------------------------------------------------===//
// The rescue
//===----------------------------------------------------------------------===//

/// Returns whether the destructors free any older block.
bool Rescue::copyOlderBlocks() {
  bool hasCopied = false;
  for (const Action &call : trial.calls) {
    if (!freesHeapBlock(call) || blocks.find(call.arguments[0]))
      continue;
    if (blocks.wasCopied(call.arguments[0]))
      failToSeparate("its pointer to that is disguised");
    if (!blocks.copy(call))
      failToSeparate("the allocator cannot make a copy of it");
    hasCopied = true;
  }
  return hasCopied;
}

void Rescue::separate() {
  for (unsigned rounds = 0;; blocks.trace()) {
    trial.run(exceptions, blocks);
    // Most exceptions own nothing but new blocks.
    if (trial.isComplete && !trial.hasLastingEffects && trial.changes.empty() &&
        trial.shared.empty() &&
        std::all_of(trial.calls.begin(), trial.calls.end(), [&](Action &call) {
          return blocks.find(call.arguments[0]);
        }))
      return;

    blocks.collectWords({});
    readRestoredPointers();
    readUndoings();
    if (lendReferences())
      continue;
    if (!trial.isComplete &&
        (holdsMoved(/*onHeapOnly=*/true) || holdsCounted() || holdsHandle()))
      failToSeparate("its destructor has effects that cannot be undone, so "
                     "what it owns is unknown");
    if (trial.isComplete && copyOlderBlocks())
      continue;

    // From here on, only the blocks that outlive the exceptions count.
    RangeSet &gone = trial.freed;
    for (const Thrown &exception : exceptions)
      gone.add(Range::of(exception.object, 1));
    gone.seal();
    blocks.collectWords(gone);
    if (!trial.isComplete || ++rounds > MaxTrimmingRounds || !trimNewCounts())
      break;
  }
  if (!trial.isComplete && blocks.hasCopies())
    failToSeparate("its destructor has effects that cannot be undone");
  creditCounts();
  creditDeferredCalls();
  checkNewCounts();
}

/// Whether \p block, which is on the heap, is a shared_ptr's control block.
static bool isControlBlock(uintptr_t block) {
  // The vtable leads to the type_info, and that to the name.
  uintptr_t at = block;
  for (int offset : {0, -8, 8}) {
    if (at % 8 != 0)
      return false;
    at = load(reinterpret_cast<void *>(at + offset));
    if (!isInImage(at))
      return false;
  }
  const auto *name = reinterpret_cast<const char *>(at);
  return std::strncmp(name, "St", 2) == 0 && std::strstr(name, "_Sp_counted_");
}

/// A new block that only an exception points to, and that its destructor
/// leaves, is the handler's to delete. No trial shows what that would free. So
/// this looks for the traces of a move, or of the copy of a shared_ptr.
void Rescue::checkHandlersBlocks() {
  if (!blocks.reachesAnyBut(trial.freed))
    return;
  forEachRestored<uintptr_t>([&](uintptr_t at, uintptr_t) {
    bool isInDeadFrame =
        at < liveStack && at >= __ckpt_log.lowestStack - RedZone;
    if (!isInDeadFrame && !blocks.find(at))
      blocks.markLinkedIn(load(reinterpret_cast<void *>(at)));
  });
  blocks.collectOrphanWords(trial.freed);
  auto isHeld = [&](uintptr_t word) {
    return blocks.firstWordFrom(word) == word && isOnHeap(word);
  };
  bool holds = holdsEmptied([&](uintptr_t old, bool) { return isOnHeap(old); });
  forEachChangedCount([&](uintptr_t count) {
    uintptr_t block = (count & -sizeof(void *)) - sizeof(void *);
    holds = holds || (isHeld(block) && isControlBlock(block));
  });
  if (holds)
    failToSeparate("it holds it through a pointer that its destructor does not "
                   "delete");
  readRestoredPointers();
  if (holdsMoved(/*onHeapOnly=*/true) || holdsCounted())
    warnOfOwnership();
}

/// Looks for the traces of a move that no trial has explained. With no
/// destructor, only a pointer to the heap can be owned.
void Rescue::warnOfRawPointers() {
  if (!credits.empty())
    return;
  blocks.collectWords({});
  auto isReleased = [&](uintptr_t pointer) {
    return std::any_of(
        trial.calls.begin(), trial.calls.end(),
        [=](const Action &call) { return call.arguments[0] == pointer; });
  };
  if (holdsHandle() || holdsEmptied([&](uintptr_t old, bool isInDeadFrame) {
        return !isInDeadFrame && !isReleased(old) &&
               (!exceptions.empty() || isOnHeap(old));
      }))
    warnOfOwnership();
}

void Rescue::beforeRestore(uintptr_t stack) {
  KeepErrno keepErrno;
  liveStack = stack;
  blocks.reset();
  blocks.trace();
  trial.freed.clear();
  trial.calls.clear();
  if (!exceptions.empty())
    separate();
  checkHandlersBlocks();
  warnOfRawPointers();
  while (!lent.empty())
    __atomic_fetch_sub(lent.pop(), 1, __ATOMIC_RELAXED);
  blocks.keep();
}

void Rescue::afterRestore() {
  for (Credit &credit : credits)
    if (!std::exchange(credit.isPaid, true))
      __atomic_fetch_add(credit.count, credit.amount, __ATOMIC_RELAXED);
  if (UndoLog::nesting() == 0)
    credits.clear();
}

void Rescue::afterNestedRollback() {
  for (auto [count, amount, isShared, isPaid] : credits) {
    int old = __atomic_load_n(count, __ATOMIC_RELAXED) - amount;
    if (isShared)
      __ckpt_shared_added(count, old, amount);
    else
      __ckpt_atomic_added(count, sizeof *count, old, amount);
  }
  credits.clear();
}

void Rescue::release() {
  exceptions.release();
  blocks.release();
  trial.release();
  undoings.release();
  lent.release();
  credits.release();
  restoredPointers.release();
}

} // namespace ckpt::rt
