#include "regions/team/team.h"

#include "regions/core/address_sanitizer.h"
#include "regions/core/thread_memory.h"
#include "support/failure.h"
#include "support/keep_errno.h"
#include "support/lock.h"
#include "support/per_thread.h"
#include "support/unwinding.h"

#include <cassert>
#include <cerrno>
#include <cstring>
#include <new>

namespace ckpt::rt {

/// A shorter range is cheaper to copy twice than to take the lock for.
constexpr size_t MinDirectBackup = 2048;

static pthread_mutex_t sparesMutex = PTHREAD_MUTEX_INITIALIZER;
static Team *spares;

/// While one of these lives, __ckpt_log is that of the shared region, and no
/// other thread uses it.
class Team::Access {
public:
  enum Kind { Whole, Appending };

  explicit Access(Team &team, Kind kind = Whole)
      : team(team), lock(team.mutex) {
    if (kind == Whole)
      waitForCopies();
    std::swap(__ckpt_log, team.region.words);
  }
  ~Access() { std::swap(__ckpt_log, team.region.words); }
  Access(const Access &) = delete;
  Access &operator=(const Access &) = delete;

  /// Call this before anything reads or moves the records.
  void waitForCopies() {
    pthread_rwlock_wrlock(&team.copying);
    pthread_rwlock_unlock(&team.copying);
  }

  Context *operator->() const { return &team.region.context; }
  Context &operator*() const { return team.region.context; }

private:
  Team &team;
  Lock lock;
  KeepErrno keepErrno;
};

const TeamSteps Team::Steps = {
    [] { publish(context()); },
    [](Range block) { current().forget(block); },
    [] { return current().pinsBlocks.load(); },
    [] {
      publish(context());
      return current().hasRunUnknownCode.load();
    },
    dropSegment,
    [] { current().close(); },
};

//===----------------------------------------------------------------------===//
// Publishing
//===----------------------------------------------------------------------===//

static bool isCall(const Action &action) {
  return action.kind != Action::Cancelled && action.kind != Action::Release &&
         !action.isBlock();
}

/// Takes the member's new calls, so that they run in an order that the threads
/// could have seen. Those of a nested region may yet be rolled back.
void Team::takeCalls(Context &member) {
  Array<Action> &actions = member.actions;
  size_t next = actions.size();
  for (; next != 0 && !actions[next - 1].isShared; --next)
    actions[next - 1].isShared = true;
  const size_t settled =
      member.levels.empty() ? actions.size() : member.levels[0].firstAction;
  for (; next != actions.size(); ++next)
    if (Action &action = actions[next]; isCall(action)) {
      pinsBlocks = true;
      if (next < settled) {
        calls.push(action);
        action.kind = Action::Cancelled;
      }
    }
  // A reference that the member has noted may be to another's new object.
  if (member.references.size() != 0)
    pinsBlocks = true;
}

static bool hasNewUnknown(const Context &member) {
  return member.unknown && UndoLog::nesting() == 0;
}

bool Team::hasNews(const Context &member) const {
  return member.log.hasUnpublished() || member.log.holdsPublished() ||
         hasNewUnknown(member) ||
         (!member.actions.empty() && !member.actions.back().isShared) ||
         (member.references.size() != 0 && !pinsBlocks);
}

template <class Next> void Team::publishAnd(Context &member, Next next) {
  const bool isUnknown = hasNewUnknown(member);
  member.markBusy();
  Range records = member.log.unpublished();
  {
    Access region(*this, Access::Appending);
    if (!UndoLog::hasRoom(records.size()))
      region.waitForCopies();
    region->log.adopt(records);
    takeCalls(member);
    if (isUnknown) {
      hasRunUnknownCode = true;
      if (!region->unknown)
        region->unknown = member.unknown;
      member.unknown = {};
      __ckpt_log.state |= abi::Guarded;
    }
    // The region may be nested in a thread's part of another.
    if (region->member.team)
      publish(*region);
    next(region->log);
  }
  member.log.notePublished();
}

void Team::publish(Context &member) {
  if (Team &team = *member.member.team; team.hasNews(member))
    team.publishAnd(member, [](UndoLog &) {});
}

void Team::forget(Range block) {
  Access region(*this);
  region->log.forget(block, /*stamp=*/0);
  if (region->member.team)
    region->member.team->forget(block);
}

/// Copies a long range straight into the region's log, while other threads do
/// the same. That also skips it if the region has saved it already.
bool Team::backUpDirectly(Range range, bool isWritten) {
  Team &team = current();
  if (range.size() < MinDirectBackup || UndoLog::nesting() != 0 ||
      team.region.context.member.team)
    return false;
  char *copy;
  auto reserve = [&](UndoLog &shared) {
    copy = shared.reserveCopy(range, isWritten);
    if (copy)
      pthread_rwlock_rdlock(&team.copying);
  };
  if (team.hasNews(context()))
    team.publishAnd(context(), reserve);
  else
    reserve(Access(team, Access::Appending)->log);
  if (copy) {
    std::memcpy(copy, reinterpret_cast<const void *>(range.begin),
                range.size());
    pthread_rwlock_unlock(&team.copying);
  } else if (Access region(team); isWritten) {
    region->log.backup</*IsWritten=*/true>(range);
  } else {
    region->log.backup</*IsWritten=*/false>(range);
  }
  return true;
}

/// libstdc++ clears both counts of a shared_ptr with one plain store, if both
/// are one. The team's copy of that record would undo any later change to them.
void Team::noteClearedCounts(Range run, const char *old) {
  constexpr uint64_t BothOne = uint64_t(1) << 32 | 1;
  for (uintptr_t at = abi::padToWord(run.begin); at + 8 <= run.end; at += 8)
    if (load(old + (at - run.begin)) == BothOne)
      for (Team *team = this; team; team = team->region.context.member.team) {
        Lock lock(team->mutex);
        team->clearedCounts.push({at, at + 8});
      }
}

/// The team keeps its copies of old values, as another thread's records may
/// rely on them. Its copies of the sums that the nested rollback has subtracted
/// must be cancelled.
void Team::dropSegment() {
  UndoLog &log = context().log;
  Array<AddedRecord> &sums = PerThread<Array<AddedRecord>>::get();
  sums.clear();
  log.forEachPublished([&](const Record &record) {
    record.forEachRun([](Range run, const char *old) {
      current().noteClearedCounts(run, old);
    });
    record.forEachSum([&](Range integer, uint64_t delta) {
      sums.push({0, delta, makeHeader(integer.begin, integer.size())});
    });
  });
  log.dropSegment();
  if (sums.empty())
    return;
  // They must not join the member's own log: a nested region further out would
  // subtract them.
  Access region(current());
  for (auto [old, delta, header] : sums)
    region->log.recordAdded(
        {addressIn(header), addressIn(header) + (header >> abi::TagShift)}, old,
        -delta);
  if (region->member.team)
    publish(*region);
}

void Team::noteReduction(Range variable) {
  Lock lock(mutex);
  reductionSizes[variable.begin] = variable.size();
}

bool Team::notePrivateCopy(uintptr_t copy, uintptr_t variable) {
  Lock lock(mutex);
  const size_t *known = reductionSizes.find(variable);
  // With one thread, the copy is the variable itself.
  if (known && copy != variable)
    if (size_t size = *known; std::exchange(reductionSizes[copy], size) != size)
      privateCopies.push({copy, copy + size});
  return known;
}

//===----------------------------------------------------------------------===//
// Joining and leaving
//===----------------------------------------------------------------------===//

/// Makes the outermost region that has just opened a part of the team's.
void Team::enter(bool isOwner) {
  __ckpt_log.state |= abi::Observed | abi::Guarded;
  context().member = {&Steps, this, isOwner};
  context().log.backUpElsewhere = backUpDirectly;
}

/// Hands in what the thread has kept, but leaves its context open.
void Team::leave() {
  Context &member = context();
  assert(isSharedRegion() && "a nested region is still open");
  publish(member);
  if (!member.member.isOwner) {
    forget(deadStack(__ckpt_log.regionStack));
    if (owner != &thisThread())
      forget(Range::of(&errno, sizeof errno));
  }

  Lock lock(mutex);
  Context &shared = region.context;
  for (Action &action : member.actions) {
    if (asan::enabled())
      asan::unpoison(action);
    if (action.isBlock()) {
      // The stamp was that of the member's log.
      action.arguments[2] = 0;
      action.isShared = shared.member.team;
      shared.actions.push(action);
    } else if (action.kind != Action::Cancelled) {
      (isCall(action) ? calls : releases).push(action);
    }
  }
  member.references.moveTo(references);
  for (uintptr_t count : member.intrusiveCounts.addresses())
    counts.push(count);
  if (member.rescue)
    shared.rescue = member.rescue;
  if (member.locks.wereUsedSince({}) && !member.locks.listForTeam(locks) &&
      !shared.unknown)
    shared.unknown.name = "code that changed a lock's guard or an "
                          "atomic<shared_ptr> while the region was shared";
  member.member = {};
  member.log.backUpElsewhere = nullptr;
}

Team &Team::share() {
  if (isSharedRegion())
    return current();
  KeepErrno keepErrno;
  Team *team;
  {
    Lock lock(sparesMutex);
    if (!spares) {
      Pages home;
      home.growTo(sizeof(Team));
      spares = new (home.data()) Team();
    }
    team = std::exchange(spares, spares->nextSpare);
  }

  context().markBusy();
  const abi::Log words = __ckpt_log;
  openInNewContext(words.regionStack);
  __ckpt_log.lowestStack = words.lowestStack;
  Thread &thread = thisThread();
  {
    Lock lock(team->mutex);
    std::swap(team->region, thread.setAside[thread.setAsideCount - 1]);
    team->owner = &thread;
  }
  team->enter(/*isOwner=*/true);
  return *team;
}

bool Team::run(ckpt_region shared, void (*work)(void *), void *argument) {
  Team &team = *static_cast<Team *>(shared.team);
  if (isRegionOpen() && isSharedRegion() && &current() == &team &&
      team.serial == shared.serial) {
    work(argument);
    publish(context());
    return true;
  }
  bool isStep;
  {
    Lock lock(team.mutex);
    if (team.serial != shared.serial)
      return false;
    ++team.guests;
    isStep = team.region.context.isStep;
  }
  if (isStep)
    listThisThread();

  (isContextTaken() ? openInNewContext : openOutermost)(CKPT_CALLER_STACK);
  team.enter(/*isOwner=*/false);
  static constexpr auto end = [] {
    KeepErrno keepErrno;
    Team &team = current();
    team.leave();
    endOutermost();
    Lock lock(team.mutex);
    if (--team.guests == 0)
      pthread_cond_signal(&team.isEmpty);
  };
  __ckpt_call_with_cleanup(work, argument, [] {
    __ckpt_unknown("work that an exception left, and whose object outlived it");
    end();
  });
  end();
  return true;
}

//===----------------------------------------------------------------------===//
// Closing
//===----------------------------------------------------------------------===//

void Team::giveToRegion() {
  Context &current = context();
  if (current.unknown || current.rescue)
    current.markGuarded();
  if (pendingTasks.exchange(0) != 0)
    __ckpt_unknown("an OpenMP task that it did not wait for");
  for (Range copy : privateCopies)
    current.log.forget(copy, /*stamp=*/0);
  for (LockRef lock : locks)
    if (lock.kind == LockKind::Unknown)
      current.locks.noteRemade(lock.address);
    else
      current.locks.noteHeld(lock, 0);
  for (uintptr_t count : counts)
    current.intrusiveCounts.watch(count);
  for (Action &call : calls) {
    call.isShared = false;
    if (call.kind == Action::AtomicStore)
      __ckpt_unknown("std::atomic_store on a shared_ptr, while it was shared");
    else
      addCall(call);
  }
  current.references.noteOverwritten(clearedCounts);
  current.references.adopt(references);
  for (const Action &release : releases)
    current.newBlocks.free(
        {Action::Release, release.function, release.arguments});

  privateCopies.clear();
  clearedCounts.clear();
  reductionSizes.release();
  locks.clear();
  counts.clear();
  calls.clear();
  references.clear();
  releases.clear();
  pinsBlocks = hasRunUnknownCode = false;
}

void Team::close() {
  KeepErrno keepErrno;
  publish(context());
  {
    Lock lock(mutex);
    while (guests != 0)
      pthread_cond_wait(&isEmpty, &mutex);
    ++serial;
  }
  leave();

  // The rollback that closes the team has listed its exemptions already.
  std::swap(context().exempt, region.context.exempt);
  const uintptr_t lowestStack = __ckpt_log.lowestStack;
  Thread &thread = thisThread();
  std::swap(region, thread.setAside[thread.setAsideCount - 1]);
  endOutermost();
  noteFrame(lowestStack);
  giveToRegion();

  Lock lock(sparesMutex);
  nextSpare = std::exchange(spares, this);
}

} // namespace ckpt::rt
