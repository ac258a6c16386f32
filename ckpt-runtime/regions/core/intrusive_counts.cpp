#include "regions/core/intrusive_counts.h"

#include "regions/core/context.h"
#include "regions/log/restore.h"
#include "support/failure.h"
#include "support/lock.h"

#include <ctime>
#include <dlfcn.h>
#include <sys/single_threaded.h>

/// This is near the top of the main thread's stack.
extern "C" void *__libc_stack_end;

namespace ckpt::rt {
namespace {

struct Watch {
  size_t watchers;
  uint64_t endings;
  /// The stamp of the latest ending after which the count was freed.
  uint64_t freedStamp;
};

constexpr pthread_t NoThread = 0;

/// A watched count that has reached zero, and has not been freed yet.
struct EndedCount {
  uintptr_t count;
  pthread_t thread;
  uint64_t stamp;
  /// How many other blocks that thread has freed since.
  size_t parts = 0;
  /// If not zero, a rollback raised the count again at this time.
  time_t revivedAt = 0;
};

/// A block that a thread freed after it ended a count. If it then freed the
/// count too, the block was the object or a part of it.
struct FreedBlock {
  Range bytes;
  uintptr_t count;
  pthread_t thread;
  uint64_t stamp;
};

/// A destructor is taken to free no more blocks, and to last no longer, than
/// this. The thread that ends a plain counter goes on to other work.
constexpr size_t MaxParts = 1024;
constexpr time_t MaxDestructorSeconds = 2;

/// Whoever brings a watched count to zero takes this mutex before freeing it.
pthread_mutex_t watchesMutex = PTHREAD_MUTEX_INITIALIZER;
AddressMap<Watch> watches;
std::atomic<size_t> watcherCount;
Array<EndedCount> endings;
Array<FreedBlock> freedBlocks;
uint64_t nextStamp = 1;

/// The caller holds the mutex, which a failure handler may need.
[[noreturn]] void failForGone(uintptr_t count) {
  pthread_mutex_unlock(&watchesMutex);
  fail("cannot roll back: another thread dropped the other references to an "
       "object while the region was changing it or its atomic count, at %#zx. "
       "Hold a reference from before start_ckpt until after try_commit, or use "
       "std::shared_ptr",
       count);
}

/// Forgets the endings that \p isOver accepts, and those that no longer matter.
template <class Predicate> void dropEndings(Predicate isOver) {
  endings.eraseIf([&](const EndedCount &ending) {
    return isOver(ending) ||
           (ending.revivedAt != 0
                ? time(nullptr) - ending.revivedAt > MaxDestructorSeconds
                : !watches.find(ending.count));
  });
  hasEndedCounts = !endings.empty();
}

/// A counter that outlives its last decrement is not a reference count.
bool cannotBeFreed(uintptr_t address) {
  constexpr uintptr_t UsualStackSize = 8 << 20;
  Dl_info image;
  return addressOf(__libc_stack_end) - address < UsualStackSize ||
         dladdr(reinterpret_cast<void *>(address), &image);
}

/// Whether the innermost region frees a block that may hold \p address.
bool isFreedInRegion(uintptr_t address) {
  const Array<Action> &actions = context().actions;
  return std::any_of(actions.begin() + context().firstAction(), actions.end(),
                     [=](const Action &action) {
                       return action.waitsForCommit() &&
                              address - action.arguments[0] < PageSize;
                     });
}

/// Whether another thread has brought \p count to zero, and has not freed it.
bool isEndedElsewhere(uintptr_t count) {
  return std::any_of(endings.begin(), endings.end(), [=](EndedCount ending) {
    return ending.count == count &&
           !pthread_equal(ending.thread, pthread_self());
  });
}

/// Whether the innermost region wrote to what may be the object of \p count.
bool writesBeside(uintptr_t count) {
  constexpr uintptr_t ObjectReach = 256;
  bool writes = false;
  forEachRecord(context().log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  record.forEachRun([&](Range run, const char *) {
                    writes |= run.overlaps({count, count + ObjectReach});
                  });
                });
  return writes;
}

void warnOfEndedCount() {
  static Warning warning;
  warning.once(
      "a rollback changes an atomic count, or the object around it, "
      "after another thread has brought that count to zero. If it is a "
      "reference count, the object is gone. Hold a reference until "
      "after try_commit");
}

/// Whether the innermost region replaced a pointer to an object that starts
/// with \p count. That marks a reference count even if no free is seen, as when
/// objects go back to a pool.
bool clearedPointerTo(uintptr_t count) {
  constexpr uintptr_t CountReach = 16;
  bool hasCleared = false;
  forEachRecord(context().log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  record.forEachRun([&](Range run, const char *old) {
                    for (uintptr_t at = abi::padToWord(run.begin);
                         at + 8 <= run.end; at += 8)
                      if (uintptr_t word = load(old + (at - run.begin));
                          count - word <= CountReach)
                        hasCleared |=
                            load(reinterpret_cast<void *>(at)) != word &&
                            !(at < __ckpt_log.regionStack &&
                              at >= __ckpt_log.lowestStack - RedZone);
                  });
                });
  return hasCleared;
}

} // namespace

std::atomic<bool> hasEndedCounts;

void noteFreed(Range block) {
  Lock lock(watchesMutex);
  for (EndedCount &ending : endings) {
    bool holdsCount = block.overlaps({ending.count, ending.count + 1});
    bool isByEnder = pthread_equal(ending.thread, pthread_self());
    // The rollback took this count for one that lives on, but its object's
    // destructor was still running.
    if (holdsCount && isByEnder && ending.revivedAt != 0 &&
        time(nullptr) - ending.revivedAt <= MaxDestructorSeconds)
      failForGone(ending.count);
    Watch *watch = watches.find(ending.count);
    if (!watch || ending.revivedAt != 0)
      continue;
    if (holdsCount)
      watch->freedStamp = ending.stamp;
    if (holdsCount || (isByEnder && ++ending.parts <= MaxParts))
      freedBlocks.push({block, ending.count, pthread_self(), ending.stamp});
  }
  dropEndings([=](const EndedCount &ending) {
    return block.overlaps({ending.count, ending.count + 1});
  });
}

void IntrusiveCounts::watch(uintptr_t address) {
  context().markGuarded();
  if (counts.find(address))
    return;
  Lock lock(watchesMutex);
  Watch &watch = watches[address];
  ++watch.watchers;
  ++watcherCount;
  counts[address] = {watch.endings, nextStamp, false, 0, false, false, 0};
  watched.push(address);
}

void IntrusiveCounts::noteEnded(uintptr_t address) {
  if (Count *count = counts.find(address)) {
    ++count->endings;
    count->hasEndedHere = true;
  }
}

void IntrusiveCounts::readRecords() {
  char *begin = context().log.innermostSegment();
  forEachRecord(begin, __ckpt_log.cursor, [&](const Record &record) {
    record.forEachSum([&](Range integer, uint64_t sum) {
      Count *count = counts.find(integer.begin);
      if (!count || integer.size() < sizeof(int32_t))
        return;
      if (count->size == 0) {
        *count = {count->endings,
                  count->firstStamp,
                  count->hasEndedHere,
                  uint8_t(integer.size()),
                  false,
                  false,
                  0};
        undone.push(integer.begin);
      }
      count->change += count->size == sizeof(int32_t) ? int32_t(sum) : sum;
      count->wasHeld =
          load<int32_t>(record.payload + (integer.begin - record.range.begin));
    });
  });
  std::sort(undone.begin(), undone.end());
  if (!undone.empty())
    forEachRecord(begin, __ckpt_log.cursor, [&](const Record &record) {
      record.forEachRun([&](Range run, const char *) {
        for (uintptr_t *address =
                 std::lower_bound(undone.begin(), undone.end(), run.begin);
             address != undone.end() && *address < run.end; ++address)
          counts[*address].isOverwritten = true;
      });
    });
}

/// Aborts if the replay would write to an object that another thread has freed.
void IntrusiveCounts::checkFreedBlocks(const RangeSet &exempt) {
  RangeSet gone;
  uintptr_t suspect = 0;
  for (const FreedBlock &block : freedBlocks)
    if (const Count *count = counts.find(block.count);
        count && block.stamp >= count->firstStamp &&
        block.stamp == watches[block.count].freedStamp &&
        !pthread_equal(block.thread, pthread_self())) {
      gone.add(block.bytes);
      suspect = block.count;
    }
  if (gone.empty())
    return;
  gone.seal();
  // The region may have been given the same addresses for blocks of its own.
  RangeSet made;
  for (const Action &action : context().actions)
    if (action.isBlock())
      made.add(action.block());
  made.seal();
  auto check = [&](Range written, auto) {
    exempt.forEachGap(written, [&](Range part) {
      made.forEachGap(part, [&](Range older) {
        if (gone.overlaps(older))
          failForGone(suspect);
      });
    });
  };
  forEachRecord(context().log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  record.forEachRun(check);
                  record.forEachSum(check);
                });
  gone.release();
  made.release();
}

/// Returns false if the log's records should be replayed after all.
bool IntrusiveCounts::undo(Range integer, Count &count) {
  if (count.isOverwritten)
    return false;
  if (std::exchange(count.hasEndedHere, false)) {
    // Undoing the region's own last release revives the object. That leaves it
    // with no owner if the region had only borrowed it.
    if (count.change >= 0 && count.wasHeld && isFreedInRegion(integer.begin) &&
        !cannotBeFreed(integer.begin))
      failForGone(integer.begin);
    return false;
  }
  if (count.change >= 0) {
    if (isEndedElsewhere(integer.begin) && writesBeside(integer.begin))
      warnOfEndedCount();
    return true;
  }

  const Watch &watch = watches[integer.begin];
  if (watch.freedStamp >= count.firstStamp)
    failForGone(integer.begin);
  // A thread that has just brought the count to zero may not have said so yet.
  uint64_t old =
      count.size == sizeof(int32_t)
          ? __atomic_fetch_sub(reinterpret_cast<uint32_t *>(integer.begin),
                               count.change, __ATOMIC_SEQ_CST)
          : __atomic_fetch_sub(reinterpret_cast<uint64_t *>(integer.begin),
                               count.change, __ATOMIC_SEQ_CST);
  if ((old != 0 && watch.endings == count.endings) ||
      cannotBeFreed(integer.begin))
    return true;
  if (clearedPointerTo(integer.begin))
    failForGone(integer.begin);
  warnOfEndedCount();
  auto *ending =
      std::find_if(endings.begin(), endings.end(),
                   [=](EndedCount e) { return e.count == integer.begin; });
  if (ending == endings.end() && old != 0)
    return true;
  if (ending == endings.end())
    ending = &endings.push({integer.begin, NoThread, nextStamp++});
  ending->revivedAt = time(nullptr);
  hasEndedCounts = true;
  return true;
}

void IntrusiveCounts::beforeRestore(RangeSet &exempt) {
  readRecords();
  pthread_mutex_lock(&watchesMutex);
  exempt.seal();
  undone.eraseIf([&](uintptr_t address) {
    Count &count = counts[address];
    Range integer = {address, address + count.size};
    if (!exempt.overlaps(integer) && undo(integer, count))
      return false;
    count.size = 0;
    return true;
  });
  for (uintptr_t address : undone)
    exempt.add({address, address + counts[address].size});
  exempt.seal();
  checkFreedBlocks(exempt);
}

void IntrusiveCounts::afterRestore() {
  while (!undone.empty()) {
    uintptr_t address = undone.pop();
    Count &count = counts[address];
    if (size_t size = std::exchange(count.size, 0); count.change > 0)
      subtract({address, address + size}, count.change);
  }
  pthread_mutex_unlock(&watchesMutex);
}

void IntrusiveCounts::reset() {
  Lock lock(watchesMutex);
  watcherCount -= watched.size();
  while (!watched.empty()) {
    uintptr_t address = watched.pop();
    counts.erase(address);
    if (--watches[address].watchers == 0)
      watches.erase(address);
  }
  dropEndings([](const EndedCount &) { return false; });
  freedBlocks.eraseIf(
      [](const FreedBlock &block) { return !watches.find(block.count); });
}

void IntrusiveCounts::release() {
  counts.release();
  watched.release();
  undone.release();
}

} // namespace ckpt::rt

using namespace ckpt::rt;

void __ckpt_count_releasing(void *count) {
  if (!__libc_single_threaded)
    context().intrusiveCounts.watch(addressOf(count));
}

void __ckpt_count_ended(void *count, int isTracked) {
  if (watcherCount == 0 && !hasEndedCounts)
    return;
  Lock lock(watchesMutex);
  // A rollback may have come between the decrement and this call.
  EndedCount *known =
      std::find_if(endings.begin(), endings.end(),
                   [=](EndedCount e) { return e.count == addressOf(count); });
  Watch *watch = watches.find(addressOf(count));
  if (watch)
    ++watch->endings;
  // Only the regions of other threads need to hear of the free.
  bool isWatchedElsewhere = watch && watch->watchers > size_t(isTracked);
  if (known != endings.end() && known->thread == NoThread) {
    known->thread = pthread_self();
  } else {
    if (known != endings.end())
      *known = endings.pop();
    if (isWatchedElsewhere)
      endings.push({addressOf(count), pthread_self(), nextStamp++});
    hasEndedCounts = !endings.empty();
  }
  if (isTracked)
    context().intrusiveCounts.noteEnded(addressOf(count));
}
