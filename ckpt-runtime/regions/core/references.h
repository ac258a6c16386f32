// The references that open regions have taken and dropped through the counts of
// std::shared_ptr and std::weak_ptr, in a program that has started a thread.
//
// The undo log cannot serve for these, since another thread may destroy the
// object before the log is replayed. So a region keeps alive each control block
// that it touches. A release that is not the last is held back until the
// outermost commit, and a rollback releases the references that the region
// took. Either may turn out to be the last, and then destroys the object.
#ifndef CKPT_RUNTIME_REGIONS_CORE_REFERENCES_H
#define CKPT_RUNTIME_REGIONS_CORE_REFERENCES_H

#include "support/address_map.h"
#include "support/range_set.h"

namespace ckpt::rt {

class References {
public:
  /// What one region has done to one count.
  struct Entry {
    int *count;
    /// One more than the index of the previous entry for this count, or zero.
    uint32_t previous = 0;
    /// The region has added this much to the count.
    int taken = 0;
    /// If the region made the last release, it lowered the count from this.
    int endedAt = 0;
    /// The releases that this region and those around it are holding back.
    int held = 0;
    /// The region built the control block, so the undo log serves.
    bool isNew = false;
  };

  /// Says that the innermost region has just added \p amount to \p count.
  /// Returns false if the undo log must record that instead.
  bool take(int *count, int amount);
  /// Drops a reference, and returns how many there were. Returns zero, and does
  /// nothing, if the undo log serves for \p count.
  int drop(int *count);
  /// Says that the innermost region is building the control block of \p count.
  void noteNew(int *count);
  /// Returns by how much \p count exceeds the value that the program expects.
  int held(const int *count) const;

  size_t size() const { return entries.size(); }
  const Entry &operator[](size_t index) const { return entries[index]; }
  /// Returns how many releases \p entry has added to those held before it.
  int heldBy(const Entry &entry) const {
    return entry.held - (entry.previous ? entries[entry.previous - 1].held : 0);
  }

  // Each of these ends the region whose entries start at `first`.

  /// Gives the entries to the region around it, whose own start at \p outer.
  void commitNested(size_t first, size_t outer);
  void commit();
  /// A rollback calls these two in order, once memory has been restored. The
  /// first brings back the counts that the region ended, and runs no
  /// destructor.
  void revive(size_t first);
  void rollBack(size_t first);

  /// Appends the entries of an outermost region to \p list, and drops them.
  void moveTo(Array<Entry> &list);
  /// Makes those entries the innermost region's. Where the undo log serves,
  /// they become records, and the releases that they held back are made.
  void adopt(const Array<Entry> &list);
  /// Has the undo log serve for the counts in \p ranges, which a replay will
  /// overwrite.
  void noteOverwritten(const Array<Range> &ranges);
  /// Has the undo log serve for all counts of an outermost region, so that its
  /// records are all that a history need keep.
  void settle();

  /// Ends the bookkeeping of an outermost region.
  void reset() {
    overwritten.clear();
    isSettled = false;
  }
  void release();

private:
  Entry *entryFor(int *count);
  Entry &push(Entry entry);
  void truncate(size_t size);
  void findOverwritten();

  Array<Entry> entries;
  /// One more than the index of each count's newest entry.
  AddressMap<uint32_t> newest;

  /// Until a program starts a thread, libstdc++ changes its counts with plain
  /// stores. If that was in an open region, these are the bytes that the region
  /// had backed up by then.
  RangeSet overwritten;
  bool hasSeenThreads = false;
  bool isSettled = false;
};

} // namespace ckpt::rt

#endif
