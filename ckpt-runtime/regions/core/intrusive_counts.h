// Watches the atomic counts, other than shared_ptr's, that open regions have
// decremented in a program that has started a thread.
//
// Only the code beside a decrement knows how to destroy the object, so such a
// release cannot be held back, and another thread may go on to make the last
// one. All compiled code therefore reports the counts that it brings to zero,
// and the blocks that it then frees: a count of pending tasks reaches zero too,
// but lives on. A rollback applies the region's net change in one step, and so
// leaves a count alone if the region only borrowed a reference. If it would
// have to bring back or write to an object that is gone, it aborts with a
// message.
#ifndef CKPT_RUNTIME_REGIONS_CORE_INTRUSIVE_COUNTS_H
#define CKPT_RUNTIME_REGIONS_CORE_INTRUSIVE_COUNTS_H

#include "support/address_map.h"
#include "support/range_set.h"

#include <atomic>

namespace ckpt::rt {

/// Whether any count that a region watches has reached zero, and may yet be
/// freed.
extern std::atomic<bool> hasEndedCounts;
/// Says that this thread frees \p block, now or at its region's commit. Call
/// this only if hasEndedCounts.
void noteFreed(Range block);

class IntrusiveCounts {
public:
  /// Call this before the innermost region decrements the count at \p address.
  void watch(uintptr_t address);
  /// Says that the region's own decrement has brought that count to zero.
  void noteEnded(uintptr_t address);
  bool empty() const { return watched.empty(); }
  const Array<uintptr_t> &addresses() const { return watched; }

  /// Gives back the references that the innermost region dropped, and adds the
  /// counts to \p exempt, since the log must not be replayed on them. Until
  /// afterRestore, no other thread gets past the last release of any of them.
  void beforeRestore(RangeSet &exempt);
  /// Drops the references that the region took.
  void afterRestore();

  /// Stops watching, at the end of an outermost region.
  void reset();
  void release();

private:
  struct Count {
    /// How often the count had reached zero, apart from in this thread's
    /// regions, when the watch began.
    uint64_t endings;
    /// The blocks that other threads freed after that have this stamp or more.
    uint64_t firstStamp;
    bool hasEndedHere;

    // A rollback gathers these from its records.
    uint8_t size; ///< Zero unless the count is in `undone`.
    bool wasHeld; ///< It was above zero before the region first changed it.
    bool isOverwritten;
    int64_t change;
  };

  void readRecords();
  void checkFreedBlocks(const RangeSet &exempt);
  bool undo(Range integer, Count &count);

  AddressMap<Count> counts;
  Array<uintptr_t> watched, undone;
};

} // namespace ckpt::rt

#endif
