// What a rollback does about the locks that its region used.

#include "regions/core/context.h"
#include "regions/image/images.h"
#include "support/failure.h"

#include <cassert>
#include <cstring>
#include <ctime>
#include <sched.h>

namespace ckpt::rt {

/// That is so if each lock was released in the reverse order of taking, and if
/// no record holds any of its bytes.
bool Locks::areUnaffectedByRollback() const {
  assert(clock == 0 && "indexing makes a region busy");
  constexpr size_t MaxUses = 8;
  Range used[MaxUses];
  const Note *held[MaxUses];
  size_t uses = 0, depth = 0;
  for (const Note &note : notes) {
    if (note.event != Note::Held)
      continue;
    if (note.value == 1 && uses != MaxUses) {
      LockRef lock = {note.kind, note.mode, note.address, note.width};
      used[uses++] = Range::of(lock.address, lock.size());
      held[depth++] = &note;
    } else if (note.value == -1 && depth != 0 &&
               held[depth - 1]->address == note.address &&
               held[depth - 1]->mode == note.mode) {
      --depth;
    } else {
      return false;
    }
  }
  for (char *end = __ckpt_log.cursor; !startsRegion(end);) {
    Record record = Record::endingAt(end);
    for (size_t i = 0; i != uses; ++i)
      if (used[i].overlaps(record.range))
        return false;
    end = record.start;
  }
  return depth == 0;
}

/// Calls visit(link, part) on each lock that has bytes in \p range.
template <class Visitor> void Locks::forEachIn(Range range, Visitor visit) {
  if (!range.overlaps(hull))
    return;
  range = range.intersect(hull);
  for (uintptr_t line = (range.begin - MaxLockSize) & ~(LineSize - 1);
       line < range.end; line += LineSize)
    for (Link link = bucketOf(line); link != 0; link = entries[link - 1].next) {
      LockRef lock = entries[link - 1].as(Exclusive);
      Range part = range.intersect(Range::of(lock.address, lock.size()));
      if (addressOf(lock.address) - line < LineSize && part.begin < part.end)
        visit(link, part);
    }
}

/// Replays the region's records on a copy of each lock that it used.
void Locks::findOldBytes(Start start, Range dead) {
  auto replay = [&](Range range, const char *old, const uint64_t *added) {
    forEachIn(range, [&](Link link, Range part) {
      const Entry &entry = entries[link - 1];
      if (entry.usedAt <= start.time || part.overlaps(dead))
        return;
      Tally &tally = tallyOf(link);
      if (!std::exchange(tally.isLogged, true))
        // A sanitizer's memcpy would report a race with the other threads.
        std::copy_n(static_cast<const volatile char *>(entry.address),
                    entry.as(Exclusive).size(), tally.old);
      std::memcpy(tally.old + (part.begin - addressOf(entry.address)),
                  old + (part.begin - range.begin), part.size());
      if (added && range.size() == entry.width)
        tally.added = (tally.added + *added) & byteMask(0, 8 * entry.width);
      else
        tally.isWritten = true;
    });
  };
  forEachRecord(
      context().log.innermostSegment(), __ckpt_log.cursor,
      [&](const Record &record) {
        record.forEachRun(
            [&](Range run, const char *old) { replay(run, old, nullptr); });
        record.forEachSum([&](Range integer, uint64_t delta) {
          replay(integer, record.payload + (integer.begin - record.range.begin),
                 &delta);
        });
      });
}

bool Locks::keepsBytes(const Tally &tally, Start start) const {
  const Entry &entry = entries[tally.entry - 1];
  if (!tally.isLogged || entry.remadeAt > start.time)
    return false;
  if (entry.kind == LockKind::Flag)
    return !tally.isWritten;
  // Another thread may hold a lock by now that the region took and released.
  if (entry.isWord())
    return !tally.isWritten &&
           (tally.added == 0 ||
            (entry.kind == LockKind::Word && load(tally.old) == 0 &&
             tally.held[Exclusive] == 0));
  return entry.as(Exclusive).wasAndIsLock(tally.old);
}

bool Locks::isPreserved(const Entry &entry) const {
  RangeSet &exempt = context().exempt;
  thisThread().preservedLocals.collect(entry.bytes(), exempt);
  keepPreservedGlobals();
  exempt.seal();
  const AroundPreserved *around = preservedRanges();
  return exempt.overlaps(entry.bytes()) ||
         (around && around->overlaps(entry.bytes()));
}

/// The replay subtracts the region's changes to a Word. If another thread has
/// changed it too, this appends a record that takes that change away as well.
void Locks::putBackWord(const Tally &tally, const Entry &entry) const {
  uint64_t now = 0;
  std::copy_n(static_cast<const volatile char *>(entry.address), entry.width,
              reinterpret_cast<char *>(&now));
  uint64_t others =
      (now - tally.added - load(tally.old)) & byteMask(0, 8 * entry.width);
  if (others == 0 || isPreserved(entry))
    return;
  static Warning warning;
  warning.once(
      "a rollback puts back the old value of an atomic variable, which "
      "another thread has changed since the region first did. If it is "
      "part of a lock, take that lock outside the region");
  context().log.recordAdded(entry.bytes(), now - others, others);
}

/// A lock that a guard adopted or let go of was not taken or released by it, so
/// the two counts must agree.
int64_t Locks::Tally::takenByGuards(LockMode mode) const {
  return std::clamp(owned[mode], std::min<int64_t>(held[mode], 0),
                    std::max<int64_t>(held[mode], 0));
}

void Locks::undoGuards(Tally &tally, const Entry &entry) {
  bool isRestored = tally.isLogged && !tally.isKept;
  if (entry.isWord() || (isRestored && entry.kind == LockKind::Flag))
    return;
  for (LockMode mode : {Exclusive, Shared}) {
    int64_t taken = tally.takenByGuards(mode);
    tally.isLeftByHand |= taken != tally.held[mode] && !isRestored &&
                          entry.kind <= LockKind::Spin;
    // After the replay, restored bytes may no longer be a lock.
    for (; taken > 0; --taken)
      isRestored ? entry.as(mode).release()
                 : void(surplus.push(entry.as(mode)));
    for (; taken < 0; ++taken)
      missing.push(entry.as(mode));
  }
}

/// A flag that the region cleared may be a spin lock that another thread has
/// taken since, so the rollback waits its turn. But it may also be a message,
/// which no thread will clear. So the wait is short, and is not tried again
/// once it has failed.
void Locks::setClearedFlags() {
  static Warning warning;
  constexpr timespec Pause = {0, 1'000'000};
  constexpr unsigned MaxYields = 100, MaxPauses = 1000;
  while (!clearedFlags.empty()) {
    LockRef flag = clearedFlags.pop();
    for (unsigned tries = 0; !flag.tryAcquire() && !warning.wasGiven(); ++tries)
      if (tries < MaxYields)
        sched_yield();
      else if (tries < MaxYields + MaxPauses)
        clock_nanosleep(CLOCK_MONOTONIC, 0, &Pause, nullptr);
      else
        warning.once(
            "a rollback sets an atomic flag that its region cleared, but "
            "another thread has set it since. If it is a lock, both threads "
            "now hold it. Clear it after try_commit");
  }
}

/// Waits for one lock at a time while it holds none of the others, as std::lock
/// does, since the order in which the program takes them is not known.
void Locks::acquireMissing() {
  setClearedFlags();
  while (!missing.empty()) {
    missing[0].acquire();
    LockRef *busy =
        std::find_if_not(missing.begin() + 1, missing.end(),
                         [](const LockRef &lock) { return lock.tryAcquire(); });
    if (busy == missing.end())
      return missing.clear();
    std::for_each(missing.begin(), busy,
                  [](const LockRef &lock) { lock.release(); });
    std::swap(missing[0], *busy);
  }
}

/// Whether any whole word of \p words, whose values are at \p values, does so.
bool Locks::pointsToLockLeftByHand(Range words, const char *values) const {
  for (uintptr_t at = abi::padToWord(words.begin); at + 8 <= words.end; at += 8)
    if (Link link = find(load<void *>(values + (at - words.begin))))
      if (Link tally = entries[link - 1].tally;
          tally != 0 && tallies[tally - 1].isLeftByHand)
        return true;
  return false;
}

/// A guard class of the program's own looks like locking by hand. But it holds
/// a pointer to the lock, in or just before memory that the rollback changes.
void Locks::warnOfOwnGuards(Range dead) const {
  static Warning warning;
  constexpr size_t Reach = 2 * sizeof(void *);
  auto pointsNow = [&](Range words) {
    return pointsToLockLeftByHand(words,
                                  reinterpret_cast<const char *>(words.begin));
  };
  if (warning.wasGiven())
    return;
  Context &current = context();
  current.exempt.seal();
  bool isSuspect = false;
  forEachRecord(
      current.log.innermostSegment(), __ckpt_log.cursor,
      [&](const Record &record) {
        record.forEachRun([&](Range run, const char *old) {
          uintptr_t from = run.begin - std::min(Reach, run.begin % PageSize);
          isSuspect |=
              !run.overlaps(dead) && !current.exempt.overlaps(run) &&
              (pointsNow({from, run.end}) || pointsToLockLeftByHand(run, old));
        });
      });
  // A block of whole pages may be a mapping that cannot be read.
  for (size_t i = current.firstAction(); i != current.actions.size(); ++i)
    if (const Action &action = current.actions[i];
        action.kind == Action::Allocation && action.blockSize < PageSize)
      isSuspect |= pointsNow(
          action.block().intersect({0, action.block().begin + Reach}));
  if (isSuspect)
    warning.once(
        "a region locked or unlocked a mutex, which its rollback does not "
        "undo, but the rollback changes an object that points to that mutex. "
        "If that is a guard, use std::unique_lock, or lock outside the region");
}

/// Sets the lock bit of an atomic<shared_ptr>, so that no thread sees it half
/// restored.
static void lockSharedPointer(void *address, uintptr_t stored) {
  constexpr uintptr_t LockBit = 1;
  for (uintptr_t seen = stored; !__atomic_compare_exchange_n(
           static_cast<uintptr_t *>(address), &seen, stored | LockBit, false,
           __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
       seen = stored) {
    if (seen != (stored | LockBit))
      fail("cannot roll back: the region stored to an atomic<shared_ptr>, and "
           "so did another thread. Store to it after try_commit");
    sched_yield();
  }
}

void Locks::beforeReplay(Range dead, RangeSet &exempt) {
  indexNotes(notes.size());
  Start start = context().lockStart();
  tallyChanges(start.firstChange);
  findOldBytes(start, dead);
  bool restoresLock = false;
  for (Tally &tally : tallies) {
    const Entry &entry = entries[tally.entry - 1];
    if (dead.overlaps(Range::of(entry.address, 1)))
      continue;
    if (entry.kind == LockKind::StopCallback && tally.held[Exclusive] != 0)
      fail("cannot roll back: the region made or destroyed a stop_callback "
           "that other threads may run. Do that outside the region");
    tally.isKept = keepsBytes(tally, start);
    // --ckpt-verify must pass over a lock that has no record, too.
    if ((tally.isKept && entry.kind != LockKind::Flag) || !tally.isLogged)
      exempt.add(entry.bytes());
    else if (entry.kind == LockKind::Word && !tally.isWritten)
      putBackWord(tally, entry);
    restoresLock |= tally.isLogged && !tally.isKept && !entry.isWord();
    undoGuards(tally, entry);
    // A flag that the region left changed is put back like any other atomic.
    if (!tally.isKept || entry.kind != LockKind::Flag)
      continue;
    if (tally.added != 0 && tally.takenByGuards(Exclusive) == 0 &&
        !isPreserved(entry))
      (tally.old[0] != 0 ? clearedFlags : surplus).push(entry.as(Exclusive));
    exempt.add(entry.bytes());
  }
  if (std::any_of(tallies.begin(), tallies.end(),
                  [](const Tally &tally) { return tally.isLeftByHand; }))
    warnOfOwnGuards(dead);
  // The data that a lock protects is best restored while it is held. But to
  // wait for it while holding one that was taken later could deadlock.
  if (surplus.empty() && !restoresLock)
    acquireMissing();
  for (const Tally &tally : tallies)
    if (const Entry &entry = entries[tally.entry - 1];
        tally.isKept && entry.kind == LockKind::SharedPointer)
      lockSharedPointer(entry.address,
                        load<uintptr_t>(tally.old) + tally.held[Exclusive]);
}

void Locks::afterReplay() {
  for (Tally &tally : tallies) {
    const Entry &entry = entries[tally.entry - 1];
    if (tally.isKept && entry.kind == LockKind::SharedPointer)
      __atomic_store_n(static_cast<uintptr_t *>(entry.address),
                       load<uintptr_t>(tally.old), __ATOMIC_RELEASE);

    // The enclosing region inherits what was locked or unlocked by hand.
    bool isUndone = entry.kind == LockKind::Flag ||
                    entry.kind == LockKind::SharedPointer || entry.isWord();
    for (LockMode mode : {Exclusive, Shared}) {
      tally.held[mode] -=
          isUndone ? tally.held[mode] : tally.takenByGuards(mode);
      tally.owned[mode] = 0;
    }
  }
  dropTallies();
  while (!surplus.empty())
    surplus.pop().release();
  acquireMissing();
}

bool Locks::areGuardsUnchanged() const {
  return std::all_of(tallies.begin(), tallies.end(), [&](const Tally &tally) {
    const Entry &entry = entries[tally.entry - 1];
    if (entry.kind == LockKind::SharedPointer ||
        entry.kind == LockKind::StopCallback)
      return tally.held[Exclusive] == 0;
    return entry.isWord() || (tally.takenByGuards(Exclusive) == 0 &&
                              tally.takenByGuards(Shared) == 0);
  });
}

bool Locks::exemptForStep(Range dead, RangeSet &exempt,
                          Array<WordRecord> &oldest) {
  indexNotes(notes.size());
  tallyChanges(0);
  findOldBytes({}, dead);
  for (const Tally &tally : tallies) {
    const Entry &entry = entries[tally.entry - 1];
    bool isFlag = entry.kind == LockKind::Flag;
    if (keepsBytes(tally, {}) && !(isFlag && tally.added != 0))
      exempt.add(entry.bytes());
    else if (tally.isLogged && (isFlag || entry.kind == LockKind::Word))
      oldest.push({load(tally.old),
                   makeHeader(addressOf(entry.address),
                              abi::tagOf(entry.width, /*isWritten=*/true))});
  }
  bool areUnchanged = areGuardsUnchanged();
  dropTallies();
  return areUnchanged;
}

bool Locks::listForTeam(Array<LockRef> &used) {
  indexNotes(notes.size());
  for (const Entry &entry : entries) {
    LockRef lock = entry.as(Exclusive);
    if (lock.kind == LockKind::Flag || lock.kind == LockKind::Word)
      lock.kind = LockKind::TeamWord;
    if (entry.usedAt != 0)
      used.push(lock);
    if (entry.remadeAt != 0)
      used.push({LockKind::Unknown, Exclusive, entry.address});
  }
  tallyChanges(0);
  bool areUnchanged = areGuardsUnchanged();
  dropTallies();
  return areUnchanged;
}

} // namespace ckpt::rt
