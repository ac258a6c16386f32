// Indexes the notes of what regions do to locks. lock_rollback.cpp acts on
// them.

#include "regions/core/context.h"

#include <cassert>

namespace ckpt::rt {

constexpr size_t MaxNotes = 16384;
/// This many stay behind, since noteGuardChanged may yet look for them.
constexpr size_t RecentNotes = 64;
constexpr size_t MinLockBuckets = 512;
/// A change is joined with one of this many of the newest, if it can be.
constexpr size_t RecentChanges = 4;
constexpr size_t MinChangesToMerge = 1024;

Locks::Link &Locks::bucketOf(uintptr_t address) const {
  return buckets[(address / LineSize + (address >> 16) * 0x9E3779B1) &
                 (buckets.size() - 1)];
}

Locks::Link Locks::find(const void *address) const {
  Link link = buckets.empty() ? 0 : bucketOf(addressOf(address));
  while (link != 0 && entries[link - 1].address != address)
    link = entries[link - 1].next;
  return link;
}

Locks::Link Locks::use(void *address) {
  if (Link link = find(address))
    return link;
  Range bytes = Range::of(address, MaxLockSize);
  hull = entries.empty() ? bytes : hull.join(bytes);
  entries.push({address});
  size_t first = entries.size() - 1;
  if (entries.size() > buckets.size()) {
    buckets.assign(std::max(MinLockBuckets, 2 * buckets.size()), 0);
    first = 0;
  }
  for (size_t i = first; i != entries.size(); ++i)
    entries[i].next =
        std::exchange(bucketOf(addressOf(entries[i].address)), i + 1);
  return entries.size();
}

void Locks::appendSlowly(void *address, int64_t value, Note::Event event,
                         LockKind kind, LockMode mode, uint8_t width) {
  context().markGuarded();
  if (notes.size() >= MaxNotes)
    indexNotes(notes.size() - RecentNotes);
  notes.push({address, value, event, kind, mode, width});
}

/// Indexes the oldest \p count notes. The nested regions that have begun among
/// them learn where their changes start.
void Locks::indexNotes(size_t count) {
  Array<Level> &levels = context().levels;
  Level *next = levels.end();
  while (next != levels.begin() && next[-1].locks.time > clock)
    --next;
  size_t firstChange = next == levels.begin() ? 0 : next[-1].locks.firstChange;
  for (size_t i = 0; i != count; ++i) {
    ++clock;
    Note &note = notes[i];
    // A whole critical section changes nothing, unless a region begins in it.
    if (i + 1 != count && note.isCancelledBy(notes[i + 1]) &&
        (next == levels.end() || next->locks.time != clock)) {
      note.value = 0;
      ++i;
      ++clock;
    }
    index(note, firstChange);
    for (; next != levels.end() && next->locks.time == clock; ++next)
      firstChange = next->locks.firstChange = changes.size();
  }
  std::copy(notes.begin() + count, notes.end(), notes.begin());
  notes.truncate(notes.size() - count);
}

void Locks::index(const Note &note, size_t firstChange) {
  if (note.event == Note::GuardCall) {
    latest = 0;
    return;
  }
  Link link = use(note.address);
  Entry &entry = entries[link - 1];
  switch (note.event) {
  case Note::Held:
    // The exchange with which an atomic<shared_ptr> unlocks has its own note.
    if (note.kind == LockKind::Word && entry.kind == LockKind::SharedPointer &&
        entry.remadeAt < entry.usedAt)
      return;
    if (entry.kind != LockKind::TeamWord || note.kind < LockKind::Flag)
      entry.kind = note.kind;
    entry.width = note.kind == LockKind::Flag ? 1 : note.width;
    entry.usedAt = clock;
    if (note.value != 0) {
      latest = entry.isWord() ? latest : link;
      addChange({link, note.mode, note.value, note.isByGuard ? note.value : 0},
                firstChange);
    }
    return;
  case Note::AfterSignal:
    if (entry.usedAt != 0)
      context().handOffs.noteRelock(note.value);
    return;
  case Note::Remade:
    entry.remadeAt = clock;
    entry.wrapped = 0;
    return;
  default:
    assert(note.event == Note::Owned && "the others were handled above");
    if (latest != 0)
      entry.wrapped = std::exchange(latest, 0);
    if (note.value != 0)
      addChange({link, note.mode, 0, note.value}, firstChange);
  }
}

void Locks::noteGuardChanged(Range guard) {
  Note *call = notes.end();
  do {
    if (call == notes.begin())
      return;
    --call;
  } while (call->event != Note::GuardCall ||
           addressOf(call->address) != guard.begin);
  for (Note *note = call; note != notes.end(); ++note)
    note->isByGuard = note->kind <= LockKind::Flag &&
                      !guard.overlaps(Range::of(note->address, 1));
}

bool Locks::hasGivenAway(const void *address) {
  indexNotes(notes.size());
  return changes.size() > context().lockStart().firstChange &&
         changes.back().entry == find(address) && changes.back().held < 0;
}

/// The changes before index \p first belong to the regions further out.
void Locks::addChange(Change change, size_t first) {
  size_t recent = std::min(changes.size() - first, RecentChanges);
  for (size_t age = 1; age <= recent; ++age)
    if (Change *old = changes.end() - age;
        old->entry == change.entry && old->mode == change.mode) {
      old->held += change.held;
      old->owned += change.owned;
      if (old->held == 0 && old->owned == 0)
        *old = changes.pop();
      return;
    }
  changes.push(change);
  if (changes.size() - first < std::max(MinChangesToMerge, changesToMerge))
    return;
  tallyChanges(first);
  dropTallies();
  // Merging again only at twice the length keeps its cost amortised.
  changesToMerge = 2 * (changes.size() - first);
}

Locks::Tally &Locks::tallyOf(Link link) {
  Entry &entry = entries[link - 1];
  if (entry.tally == 0) {
    tallies.push({link});
    entry.tally = tallies.size();
  }
  return tallies[entry.tally - 1];
}

/// Moves the changes from index \p first on into one tally for each lock.
void Locks::tallyChanges(size_t first) {
  assert(tallies.empty() && "a rollback or a merge is under way");
  for (size_t i = first; i != changes.size(); ++i) {
    const Change &change = changes[i];
    tallyOf(change.entry).held[change.mode] += change.held;
    Link wrapped = entries[change.entry - 1].wrapped;
    Link owned = wrapped != 0 ? wrapped : change.entry;
    // A wrapper's lock_shared may take a plain mutex.
    LockKind kind = entries[owned - 1].kind;
    bool hasModes = kind == LockKind::ReadWrite || kind == LockKind::Unknown;
    tallyOf(owned).owned[hasModes ? change.mode : Exclusive] += change.owned;
  }
  changes.truncate(first);
}

/// Moves what is left in the tallies back into the list of changes.
void Locks::dropTallies() {
  for (const Tally &tally : tallies) {
    entries[tally.entry - 1].tally = 0;
    for (LockMode mode : {Exclusive, Shared})
      if (tally.held[mode] != 0 || tally.owned[mode] != 0)
        changes.push({tally.entry, mode, tally.held[mode], tally.owned[mode]});
  }
  tallies.clear();
}

void Locks::clearSlowly() {
  for (const Entry &entry : entries)
    bucketOf(addressOf(entry.address)) = 0;
  entries.clear();
  changes.clear();
  clock = latest = changesToMerge = 0;
}

void Locks::release() {
  notes.release();
  entries.release();
  buckets.release();
  changes.release();
  tallies.release();
  surplus.release();
  missing.release();
  clearedFlags.release();
}

} // namespace ckpt::rt
