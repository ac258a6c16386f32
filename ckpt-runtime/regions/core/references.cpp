#include "regions/core/references.h"

#include "regions/core/context.h"
#include "support/per_thread.h"

#include <sys/single_threaded.h>

// ThreadSanitizer does not see the runtime's own atomic operations.
extern "C" [[gnu::weak]] void __tsan_acquire(void *address);
extern "C" [[gnu::weak]] void __tsan_release(void *address);

namespace ckpt::rt {
namespace {

/// The layout of std::_Sp_counted_base.
struct ControlBlock {
  struct VirtualFunctions {
    void *destructors[2];
    void (*destroyObject)(ControlBlock *);
    void (*freeBlock)(ControlBlock *);
  };

  const VirtualFunctions *functions;
  int strong, weak;

  static ControlBlock *of(int *count) {
    return reinterpret_cast<ControlBlock *>(
        (addressOf(count) - offsetof(ControlBlock, strong)) &
        ~(alignof(ControlBlock) - 1));
  }
};

int fetchAdd(int *count, int amount) {
  if (__tsan_release)
    __tsan_release(count);
  int old = __atomic_fetch_add(count, amount, __ATOMIC_ACQ_REL);
  if (__tsan_acquire)
    __tsan_acquire(count);
  return old;
}

/// Does what the destructors of \p amount smart pointers would.
void releaseNow(int *count, int amount) {
  if (amount == 0 || fetchAdd(count, -amount) != amount)
    return;
  ControlBlock *block = ControlBlock::of(count);
  if (count == &block->weak)
    return block->functions->freeBlock(block);
  block->functions->destroyObject(block);
  releaseNow(&block->weak, 1);
}

/// Does as releaseNow in the innermost region.
void releaseTracked(int *count, int amount) {
  int old = fetchAdd(count, -amount);
  __ckpt_atomic_added(count, sizeof *count, old, -amount);
  if (old != amount)
    return;
  ControlBlock *block = ControlBlock::of(count);
  if (count == &block->weak)
    return cloneOf(block->functions->freeBlock)(block);
  cloneOf(block->functions->destroyObject)(block);
  if (__ckpt_shared_release(&block->weak) == 1)
    cloneOf(block->functions->freeBlock)(block);
}

} // namespace

References::Entry &References::push(Entry entry) {
  entry.previous =
      std::exchange(newest[addressOf(entry.count)], entries.size() + 1);
  return entries.push(entry);
}

void References::truncate(size_t size) {
  while (entries.size() > size)
    if (Entry entry = entries.pop(); entry.previous != 0)
      newest[addressOf(entry.count)] = entry.previous;
    else
      newest.erase(addressOf(entry.count));
}

void References::findOverwritten() {
  hasSeenThreads = true;
  forEachRecord(__ckpt_log.base, __ckpt_log.cursor, [&](const Record &record) {
    record.forEachRun([&](Range run, const char *) { overwritten.add(run); });
  });
  overwritten.seal();
}

void References::noteOverwritten(const Array<Range> &ranges) {
  if (ranges.empty())
    return;
  for (Range range : ranges)
    overwritten.add(range);
  overwritten.seal();
}

/// Returns the innermost region's entry, or null if the undo log serves.
References::Entry *References::entryFor(int *count) {
  if (__libc_single_threaded || isSettled)
    return nullptr;
  Context &current = context();
  current.markBusy();
  if (!hasSeenThreads)
    findOverwritten();

  uint32_t *link = newest.find(addressOf(count));
  if (link ? entries[*link - 1].isNew
           : current.newBlocks.find(addressOf(ControlBlock::of(count))) ||
                 overwritten.overlaps(Range::of(count, sizeof *count)))
    return nullptr;
  if (link && *link > current.firstReference())
    return &entries[*link - 1];
  Entry entry = {count};
  entry.held = held(count);
  return &push(entry);
}

[[gnu::noinline]] bool References::take(int *count, int amount) {
  Entry *entry = entryFor(count);
  if (entry)
    entry->taken += amount;
  return entry;
}

int References::drop(int *count) {
  Entry *entry = entryFor(count);
  if (!entry)
    return 0;
  // The last release happens at once, so that the region sees its effects. In a
  // trial, the rollback is about to give a reference back to its owner.
  int now = __atomic_load_n(count, __ATOMIC_RELAXED);
  while (now - entry->held == 1 && !context().trial)
    if (__atomic_compare_exchange_n(count, &now, 0, /*weak=*/true,
                                    __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
      if (__tsan_acquire)
        __tsan_acquire(count);
      entry->held = 0;
      push({count}).endedAt = now;
      return 1;
    }

  // One held release keeps the block alive, so later pairs can cancel out.
  int references = std::max(now - entry->held, 2);
  if (entry->taken > 0 && entry->held > 0) {
    --entry->taken;
    fetchAdd(count, -1);
  } else {
    ++entry->held;
  }
  return references;
}

void References::noteNew(int *count) {
  context().markBusy();
  uint32_t *link = newest.find(addressOf(count));
  if (!link || !entries[*link - 1].isNew)
    push({count}).isNew = true;
}

int References::held(const int *count) const {
  uint32_t *link = newest.find(addressOf(count));
  return link ? entries[*link - 1].held : 0;
}

void References::commitNested(size_t first, size_t outer) {
  size_t end = entries.size();
  truncate(first);
  // Truncation has left the entries in place, and none moves up.
  for (size_t i = first; i != end; ++i) {
    Entry entry = entries[i];
    uint32_t *link = newest.find(addressOf(entry.count));
    if (link && *link > outer && !entry.isNew && entry.endedAt == 0) {
      entries[*link - 1].taken += entry.taken;
      entries[*link - 1].held = entry.held;
    } else {
      push(entry);
    }
  }
}

void References::commit() {
  for (const Entry &entry : entries)
    releaseNow(entry.count, entry.held);
  truncate(0);
}

void References::revive(size_t first) {
  // A weak pointer may hand an object to another thread as soon as its count is
  // back, so the objects that it owns come back first.
  for (size_t i = entries.size(); i != first; --i)
    if (const Entry &entry = entries[i - 1]; entry.endedAt != 0)
      fetchAdd(entry.count, entry.endedAt);
}

void References::rollBack(size_t first) {
  for (size_t i = entries.size(); i != first; --i)
    releaseNow(entries[i - 1].count, entries[i - 1].taken);
  truncate(first);
}

void References::moveTo(Array<Entry> &list) {
  for (const Entry &entry : entries)
    list.push(entry);
  truncate(0);
}

void References::adopt(const Array<Entry> &list) {
  for (const Entry &other : list)
    if (other.isNew)
      noteNew(other.count);
  // No object may be destroyed until all counts have their records.
  for (Entry &other : list)
    if (Entry *entry = entryFor(other.count)) {
      entry->taken += other.taken;
      entry->held += std::exchange(other.held, 0);
      if (other.endedAt != 0)
        push({other.count}).endedAt = other.endedAt;
    } else if (int sum = other.taken - other.endedAt) {
      __ckpt_atomic_added(other.count, sizeof(int),
                          __atomic_load_n(other.count, __ATOMIC_RELAXED) - sum,
                          sum);
    }
  for (const Entry &other : list)
    if (other.held != 0)
      releaseTracked(other.count, other.held);
}

void References::settle() {
  if (entries.empty())
    return;
  Array<Entry> &list = PerThread<Array<Entry>>::get();
  list.clear();
  moveTo(list);
  isSettled = true;
  adopt(list);
}

void References::release() {
  entries.release();
  newest.release();
  overwritten.release();
}

} // namespace ckpt::rt

using namespace ckpt::rt;

void __ckpt_shared_added(int *count, int old, int amount) {
  if (amount != 0 &&
      (__libc_single_threaded || !context().references.take(count, amount)))
    __ckpt_atomic_added(count, sizeof *count, old, amount);
}

int __ckpt_shared_release(int *count) {
  publishToTeam();
  if (int old = context().references.drop(count))
    return old;
  int old = fetchAdd(count, -1);
  __ckpt_atomic_added(count, sizeof *count, old, -1);
  return old;
}

int __ckpt_shared_held(const int *count) {
  return context().references.held(count);
}

void __ckpt_shared_built(void *address) {
  Context &current = context();
  auto *block = static_cast<ControlBlock *>(address);
  if (current.newBlocks.find(addressOf(block)))
    return;
  current.references.noteNew(&block->strong);
  current.references.noteNew(&block->weak);
}
