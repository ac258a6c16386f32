// Keeps the locks that a region used right across its rollback.
//
// Other threads change a lock's bytes, so a rollback must not restore them,
// although a backup of the object around the lock holds them. Locking and
// unlocking therefore stay. But a guard, such as a std::unique_lock, is
// ordinary memory. If the rollback changes which guards own a lock, it also
// unlocks or locks it to match.
//
// Most regions commit, so each event only appends a note. The notes are indexed
// by lock when a rollback needs that, or when there are too many of them.
#ifndef CKPT_RUNTIME_REGIONS_CORE_LOCKS_H
#define CKPT_RUNTIME_REGIONS_CORE_LOCKS_H

#include "regions/abi.h"
#include "regions/core/lock_kinds.h"
#include "regions/log/record.h"

namespace ckpt::rt {

/// The locks that the regions of one context have used. Each note guards the
/// innermost region.
class Locks {
public:
  /// Says where a region's share of the notes starts.
  struct Start {
    uint64_t time = 0;
    size_t firstChange = 0;
  };
  Start enter() const { return {now(), changes.size()}; }

  /// Says that the thread holds \p lock \p count more times, which may be zero
  /// or negative.
  void noteHeld(LockRef lock, int64_t count) {
    append(lock.address, count, Note::Held, lock.kind, lock.mode, lock.width);
  }
  /// Says that the thread takes the lock at \p address after it has sent the
  /// signal with the number \p signal: see HandOffs::noteRelock.
  void noteLockAfterSignal(void *address, uint64_t signal) {
    append(address, int64_t(signal), Note::AfterSignal);
  }
  /// Says that the lock at \p address is being made or destroyed, so that its
  /// bytes are rolled back like any others.
  void noteRemade(void *address) { append(address, 0, Note::Remade); }
  /// Says that a member function of \p guard is about to run.
  void noteGuardCall(void *guard) { append(guard, 0, Note::GuardCall); }
  /// Says that \p count more guards own the object at \p address. If that
  /// function used a lock, the object is that lock or a wrapper of it.
  void noteOwned(void *address, LockMode mode, int64_t count) {
    append(address, count, Note::Owned, LockKind::Unknown, mode);
  }
  /// Says that the function has changed \p guard, whose layout is not known.
  /// The guard is taken to record all that the function locked or unlocked,
  /// except a lock inside it, which would explain the change by itself.
  void noteGuardChanged(Range guard);

  /// Whether the innermost region has released \p address more often than it
  /// has acquired it, as far as its latest changes show.
  bool hasGivenAway(const void *address);

  bool wereUsedSince(Start start) const { return now() != start.time; }
  /// Returns true only if the rollback of an outermost region, which must not
  /// be busy, can ignore the notes.
  bool areUnaffectedByRollback() const;
  /// These bracket the replay of the innermost region. The first
  /// adds the locks' bytes to \p exempt. Locks in \p dead have gone.
  void beforeReplay(Range dead, RangeSet &exempt);
  void afterReplay();

  /// These two are for an outermost region whose records go to a history or a
  /// team. They return false if its guards own other locks than at its start.
  ///
  /// This adds the locks' bytes to \p exempt, and appends to \p oldest a record
  /// for each atomic variable whose value the region replaced.
  bool exemptForStep(Range dead, RangeSet &exempt, Array<WordRecord> &oldest);
  /// This appends each lock that was used, and one of no kind if it was remade.
  bool listForTeam(Array<LockRef> &used);

  /// Does as clear() for a region that is not busy, and so has indexed nothing.
  void dropNotes() { notes.clear(); }
  /// Forgets everything, at the end of an outermost region.
  void clear() {
    notes.clear();
    if (clock != 0)
      clearSlowly();
  }
  void release();

private:
  /// One more than an index, or zero for none.
  using Link = uint32_t;

  struct Note {
    void *address;
    int64_t value;
    enum Event : uint8_t { Held, AfterSignal, Remade, GuardCall, Owned } event;
    LockKind kind;
    LockMode mode;
    uint8_t width;
    bool isByGuard = false;

    bool isCancelledBy(const Note &next) const {
      return event == Held && next.event == Held && address == next.address &&
             mode == next.mode && value == -next.value &&
             isByGuard == next.isByGuard;
    }
  };

  struct Entry {
    void *address;
    uint64_t usedAt = 0, remadeAt = 0;
    Link next = 0;    ///< The next entry in the same bucket.
    Link wrapped = 0; ///< The lock that a guard of this object takes.
    Link tally = 0;
    LockKind kind = LockKind::Unknown;
    uint8_t width = 0;

    LockRef as(LockMode mode) const { return {kind, mode, address, width}; }
    Range bytes() const { return Range::of(address, as(Exclusive).size()); }
    bool isWord() const { return kind >= LockKind::Word; }
  };

  /// How many more times the thread holds a lock, and how many more guards own
  /// it. For a SharedPointer, `held` is how much its word has grown.
  struct Change {
    Link entry;
    LockMode mode;
    int64_t held, owned;
  };

  /// All that one region did to one lock.
  struct Tally {
    Link entry;
    int64_t held[2] = {}, owned[2] = {};
    bool isLogged = false; ///< Whether `old` has been filled in.
    bool isWritten = false;
    bool isKept = false;
    /// Whether the rollback leaves the lock held more or less than it was.
    bool isLeftByHand = false;
    /// What the region added to a Flag or a Word, in its width.
    uint64_t added = 0;
    /// What the replay would leave in the lock's bytes.
    char old[MaxLockSize] = {};

    int64_t takenByGuards(LockMode mode) const;
  };

  /// Time is counted in notes.
  uint64_t now() const { return clock + notes.size(); }
  /// An outermost region needs no Level, and ends sooner if it is not busy.
  void append(void *address, int64_t value, Note::Event event,
              LockKind kind = LockKind::Unknown, LockMode mode = Exclusive,
              uint8_t width = 0) {
    if ((__ckpt_log.state & ~abi::Guarded) != abi::Open || notes.isFull())
      return appendSlowly(address, value, event, kind, mode, width);
    notes.push({address, value, event, kind, mode, width});
    __ckpt_log.state = abi::Open | abi::Guarded;
  }
  void appendSlowly(void *address, int64_t value, Note::Event event,
                    LockKind kind, LockMode mode, uint8_t width);
  void indexNotes(size_t count);
  void index(const Note &note, size_t firstChange);

  Link &bucketOf(uintptr_t address) const;
  Link find(const void *address) const;
  Link use(void *address);
  void addChange(Change change, size_t first);
  Tally &tallyOf(Link link);
  void tallyChanges(size_t first);
  void dropTallies();
  void clearSlowly();

  // In lock_rollback.cpp
  template <class Visitor> void forEachIn(Range range, Visitor visit);
  void findOldBytes(Start start, Range dead);
  bool keepsBytes(const Tally &tally, Start start) const;
  bool isPreserved(const Entry &entry) const;
  void putBackWord(const Tally &tally, const Entry &entry) const;
  bool areGuardsUnchanged() const;
  void undoGuards(Tally &tally, const Entry &entry);
  void acquireMissing();
  void setClearedFlags();
  bool pointsToLockLeftByHand(Range words, const char *values) const;
  void warnOfOwnGuards(Range dead) const;

  /// These have not been indexed yet.
  Array<Note> notes;

  Array<Entry> entries;
  /// Each heads a chain of the entries that start in some cache lines.
  Array<Link> buckets;
  Range hull;         ///< Encloses the bytes of all entries.
  uint64_t clock = 0; ///< The number of notes that have been indexed.
  Link latest = 0;

  /// Changes that cancel are dropped, so this stays short.
  Array<Change> changes;
  size_t changesToMerge = 0;

  // These are empty except during a rollback or a merge.
  Array<Tally> tallies;
  Array<LockRef> surplus, missing, clearedFlags;
};

} // namespace ckpt::rt

#endif
