// Opens, commits and rolls back regions.

#include "regions/core/address_sanitizer.h"
#include "regions/core/context.h"
#include "regions/image/images.h"
#include "regions/log/restore.h"
#include "regions/verify/verify.h"
#include "support/failure.h"
#include "support/stats.h"

#include <ckpt/ckpt.h>

#include <cassert>
#include <csignal>

using namespace ckpt;
using namespace ckpt::rt;

[[noreturn]] static void failLeftOpen() {
  fail("a region was left without try_commit, by a longjmp to code built "
       "without "
       "ckpt, or by an exception that passed through C code built without "
       "-fexceptions");
}

static bool mayBeInSignalHandler() {
  stack_t stack;
  sigset_t blocked = {};
  sigaltstack(nullptr, &stack);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return (stack.ss_flags & SS_ONSTACK) || !sigisemptyset(&blocked);
}

static void countRegionEnd(bool committed) {
  if (context().trial)
    return;
  UndoLog &log = context().log;
  stats::noteRegionEnd(committed, log.used());
  // What an inner region commits is counted with the region around it.
  if (committed && log.nesting() != 0)
    return;
  size_t count = 0, bytes = 0;
  forEachRecord(log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  count += record.isBackup();
                  bytes += record.isBackup() ? record.range.size() : 0;
                });
  stats::noteBackups(count, bytes);
}

static void observeCommit() {
  if (stats::enabled)
    countRegionEnd(true);
  if (verify::enabled())
    verify::dropSnapshot(openRegions());
}

/// Caches the hulls of \p preserved, so that later rollbacks can skip the
/// preserved bytes without listing them again.
static void rememberPreserved(const RangeSet &preserved, uintptr_t stack,
                              uint64_t version) {
  Hulls hulls = preserved.hulls();
  // The high hull will be joined with dead frames, so it should be near them.
  uintptr_t toStack = stack - std::min(stack, hulls.high.end);
  if (hulls.low.size() == 0 ? hulls.high.begin < stack
                            : toStack > hulls.high.begin - hulls.low.end)
    hulls = {hulls.low.size() == 0 ? hulls.high : hulls.low.join(hulls.high),
             {}};
  thisThread().preserved = hulls;
  thisThread().preservedVersionSeen = version;
  __ckpt_log.nothingKeptAt =
      preserved.empty() && !aroundPreserved ? version : 0;
}

static void exemptPreserved(uintptr_t liveStack) {
  Thread &thread = thisThread();
  RangeSet &exempt = thread.context.exempt;
  // A trial leaves nothing behind.
  if (thread.context.trial)
    return exempt.add(deadStack(liveStack));
  uint64_t version = preservedVersion;
  bool holdsJustPreserved = exempt.empty();
  // In a deep recursion, it is cheaper to look up the locals that have records.
  constexpr size_t MaxListed = 32;
  if (thread.preservedLocals.size() <= MaxListed || verify::enabled()) {
    thread.preservedLocals.collect({0, UINTPTR_MAX}, exempt);
  } else {
    holdsJustPreserved = false;
    for (char *end = __ckpt_log.cursor; !startsRegion(end);) {
      Record record = Record::endingAt(end);
      if (record.isBackup())
        thread.preservedLocals.collect(record.range, exempt);
      end = record.start;
    }
  }
  keepPreservedGlobals();
  if (holdsJustPreserved && !mayKeptRangesMove()) {
    exempt.seal();
    rememberPreserved(exempt, liveStack, version);
  }
  exempt.add(deadStack(liveStack));
}

/// Undoes the innermost region's records for as long as they are must-writes
/// outside the exempt hulls, and returns whether that was all of them.
static bool undoWritten(uintptr_t liveStack) {
  assert(!hasState(abi::Guarded) && "a guarded region has further exemptions");
  const Thread &thread = thisThread();
  if (thread.preservedVersionSeen !=
          preservedVersion.load(std::memory_order_relaxed) ||
      !thread.context.exempt.empty())
    return false;
  if (startsRegion(__ckpt_log.cursor))
    return true;
  Range dead = deadStack(liveStack);
  Hulls exempt = thread.preserved;
  exempt.addHigh(dead);
  const AroundPreserved *around = preservedRanges();
  __ckpt_log.cursor = (around ? around->restoreWritten : restoreWritten)(
      __ckpt_log.cursor, exempt, dead);
  return startsRegion(__ckpt_log.cursor);
}

/// The counts of shared_ptr are not back to their old values yet.
static void compareSnapshot(RangeSet &exempt) {
  const References &references = context().references;
  for (size_t i = 0; i != references.size(); ++i)
    exempt.add(Range::of(references[i].count, sizeof(int)));
  if (const AroundPreserved *around = preservedRanges())
    around->addTo(exempt);
  exempt.seal();
  verify::compareSnapshot(openRegions(), exempt);
}

[[gnu::noinline]] static void undoTheRest(uintptr_t liveStack) {
  RangeSet &exempt = context().exempt;
  exemptPreserved(liveStack);
  if (hasState(abi::Guarded))
    exemptForActions(liveStack);
  IntrusiveCounts &counts = context().intrusiveCounts;
  bool hasCounts = hasState(abi::Guarded) && !counts.empty();
  if (hasCounts)
    counts.beforeRestore(exempt);
  exempt.seal();
  const AroundPreserved *around = preservedRanges();
  __ckpt_log.cursor =
      (around ? around->restore : restore)(__ckpt_log.cursor, exempt);
  if (hasCounts)
    counts.afterRestore();
  if (verify::enabled())
    compareSnapshot(exempt);
  exempt.clear();
  if (context().rescuesExceptions())
    context().rescue->afterRestore();
}

/// Rolls back the innermost region and returns true, if its state has exactly
/// these \p flags. That rules out abi::Busy.
static bool rollBackQuickly(uint64_t flags, uintptr_t liveStack) {
  if ((__ckpt_log.state & abi::StateFlags) != flags)
    return false;
  if (!undoWritten(liveStack))
    undoTheRest(liveStack);
  char *start = __ckpt_log.cursor - sizeof(WordRecord);
  if (flags & abi::Nested)
    __ckpt_log.cursor = start;
  // Once the state says so, a signal handler may use this log.
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __ckpt_log.state = load(start);
  return true;
}

static void undoWrites(uintptr_t liveStack, const char *lines) {
  Context &current = context();
  if (current.unknown)
    failAfter(current.unknown, lines);
  if (asan::enabled() && !current.trial)
    asan::checkLeaks();
  current.log.cancelFreedRecords();
  if (stats::enabled)
    countRegionEnd(false);
  if (!hasState(abi::Guarded)) {
    if (!undoWritten(liveStack))
      undoTheRest(liveStack);
    return;
  }
  bool usedLocks = current.locks.wereUsedSince(current.lockStart());
  if (usedLocks)
    current.locks.beforeReplay(deadStack(liveStack), current.exempt);
  current.handOffs.checkRollback(current.signalsBefore());
  undoTheRest(liveStack);
  if (usedLocks)
    current.locks.afterReplay();
}

void rt::prepareToEndOutermost() {
  if (!isRegionOpen())
    fail("try_commit ran with no region open; was one entered by longjmp?");
  closeTeam();
  if (context().log.nesting() != 0 || context().member.team)
    failLeftOpen();
  context().markBusy();
}

void rt::endOutermost() {
  context().unknown = {};
  context().isStep = false;
  dropActions(0);
  context().references.reset();
  if (!context().intrusiveCounts.empty())
    context().intrusiveCounts.reset();
  context().locks.clear();
  context().handOffs = {};
  context().log.reset();
  if (thisThread().setAsideCount != 0)
    return resumeContext();
  // Once the state says so, a signal handler may use this log.
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  // Counting and verifying need every region to come through here.
  __ckpt_log.state =
      stats::enabled || verify::enabled() ? 0 : uint64_t{abi::Idle};
}

[[gnu::noinline]] static void beginSlowly(uintptr_t stack) {
  stats::initialize();
  thisThread().isObserved = stats::enabled || verify::enabled();
  if (isContextTaken()) {
    // A frame that is no deeper than the open region's has replaced it, unless
    // unknown code or a signal has switched stacks.
    if (isRegionOpen() && stack >= __ckpt_log.regionStack &&
        !context().unknown && !mayBeInSignalHandler())
      failLeftOpen();
    openInNewContext(stack);
  } else {
    openOutermost(stack);
  }
  if (verify::enabled())
    verify::takeSnapshot(openRegions(), stack);
}

[[gnu::noinline]] static void commitSlowly() {
  prepareToEndOutermost();
  observeCommit();
  runCommitActions();
  endOutermost();
}

[[gnu::noinline]] static void rollBackSlowly(uintptr_t liveStack,
                                             const char *lines) {
  prepareToEndOutermost();
  undoWrites(liveStack, lines);
  runRollbackActions(0, 0);
  endOutermost();
}

static void checkNested() {
  closeTeam();
  if (context().log.nesting() == 0)
    fail("try_commit ran for a region that is not open; was it entered by "
         "longjmp?");
  context().markBusy();
}

/// The records that a nested region has published hold up compaction until they
/// leave the log.
static void afterNestedRegion() {
  if (context().log.holdsPublished() && context().log.nesting() == 0)
    publishToTeam();
}

[[gnu::noinline]] static void rollBackNestedSlowly(uintptr_t liveStack,
                                                   const char *lines) {
  checkNested();
  undoWrites(liveStack, lines);
  Level level = context().levels.pop();
  context().unknown = level.outerUnknown;
  if (context().member.team)
    context().member.steps->dropSegment();
  else
    context().log.dropSegment();
  // What the region did to locks and other threads outlasts it.
  if (context().locks.wereUsedSince(level.locks) ||
      context().handOffs.signalsSoFar() != level.signalsBefore)
    __ckpt_log.state |= abi::Guarded;
  runRollbackActions(level.firstAction, level.firstReference);
  context().newBlocks.rollBack(level.blocks);
  if (context().rescuesExceptions())
    context().rescue->afterNestedRollback();
  afterNestedRegion();
}

static void begin(uintptr_t stack) {
  if (__ckpt_log.state != abi::Idle)
    return beginSlowly(stack);
  // Until the state says otherwise, a signal handler may use this log.
  __ckpt_log.state = abi::Open;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __ckpt_log.cursor = __ckpt_log.base;
  __ckpt_log.regionStack = __ckpt_log.lowestStack = stack;
}

static bool hasOnlyLockNotes() {
  return __ckpt_log.state == (abi::Open | abi::Guarded);
}

static void dropLockNotes(abi::State next) {
  context().locks.dropNotes();
  // Once the state says so, a signal handler may use these notes.
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __ckpt_log.state = next;
}

void __ckpt_begin() { begin(CKPT_CALLER_STACK); }
void __ckpt_begin_at(void *stack) { begin(asWord(stack)); }

void __ckpt_commit() {
  if (__ckpt_log.state == abi::Open)
    __ckpt_log.state = abi::Idle;
  else if (hasOnlyLockNotes())
    dropLockNotes(abi::Idle);
  else
    commitSlowly();
}

void __ckpt_rollback(void *stackAtStart) {
  __ckpt_rollback_at(std::max(CKPT_CALLER_FRAME, stackAtStart), nullptr);
}

void __ckpt_rollback_at(void *stackAtStart, const char *lines) {
  uintptr_t liveStack = std::max(CKPT_CALLER_STACK, asWord(stackAtStart));
  if (hasOnlyLockNotes() && context().locks.areUnaffectedByRollback())
    dropLockNotes(abi::Open);
  if (!rollBackQuickly(abi::Open, liveStack))
    rollBackSlowly(liveStack, lines);
}

void __ckpt_begin_nested() {
  noteFrame(CKPT_CALLER_STACK);
  context().log.pushSegment();
  context().markBusy();
  if (verify::enabled())
    verify::takeSnapshot(openRegions(), CKPT_CALLER_STACK);
}

void __ckpt_commit_nested() {
  checkNested();
  observeCommit();
  Context &current = context();
  Level level = current.levels.pop();
  if (level.outerUnknown)
    current.unknown = level.outerUnknown;
  current.log.mergeSegment();
  if (level.firstReference != current.references.size())
    current.references.commitNested(level.firstReference,
                                    current.firstReference());
  current.newBlocks.commit(level.blocks);
  afterNestedRegion();
}

void __ckpt_rollback_nested(void *stackAtStart) {
  __ckpt_rollback_nested_at(std::max(CKPT_CALLER_FRAME, stackAtStart), nullptr);
}

void __ckpt_rollback_nested_at(void *stackAtStart, const char *lines) {
  uintptr_t liveStack = std::max(CKPT_CALLER_STACK, asWord(stackAtStart));
  if (!rollBackQuickly(abi::Open | abi::Nested, liveStack))
    rollBackNestedSlowly(liveStack, lines);
}

char *__ckpt_undo_record(char *end, void *stack) {
  __ckpt_log.cursor = end;
  return restoreOne(end, deadStack(asWord(stack)));
}

void __ckpt_keep(const void *address, size_t size) {
  context().exempt.add(Range::of(address, size));
}

void __ckpt_refuse_in_initializer(const char *file, int line) {
  fail("cannot roll back: the try_commit at %s:%d stands in the initialiser of "
       "an object, which would be left half made. Call it in a statement of "
       "its own",
       file, line);
}

void __ckpt_unknown(const char *what) { __ckpt_unknown_at(what, nullptr); }

void __ckpt_unknown_at(const char *what, const char *line) {
  noteUnknown({what, nullptr, line});
}

bool ckpt_can_roll_back() noexcept {
  if (!isRegionOpen())
    return true;
  // Until then, `unknown` may be that of a region further out.
  context().markBusy();
  return !context().unknown &&
         !(isSharedRegion() && context().member.steps->hasRunUnknownCode());
}

void __ckpt_note_frame() { noteFrame(CKPT_CALLER_STACK); }
