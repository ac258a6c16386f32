// Opens, commits and rolls back regions.

#include "image/images.h"
#include "log/restore.h"
#include "region/context.h"
#include "support/failure.h"
#include "support/stats.h"
#include "support/symbol_name.h"
#include "verify/verify.h"

#include <csignal>

using namespace ckpt;
using namespace ckpt::rt;

[[noreturn]] static void failLeftOpen() {
  fail("a region was left without try_commit, by longjmp or by an exception "
       "that passed through C code built without -fexceptions");
}

static bool mayBeInSignalHandler() {
  stack_t stack;
  sigset_t blocked = {};
  sigaltstack(nullptr, &stack);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return (stack.ss_flags & SS_ONSTACK) || !sigisemptyset(&blocked);
}

static void countRegionEnd(bool committed) {
  UndoLog &log = context().log;
  stats::noteRegionEnd(committed, log.used());
  // What an inner region commits is counted with the region around it.
  if (committed && log.nesting() != 0)
    return;
  size_t count = 0, bytes = 0;
  forEachRecord(log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  ++count;
                  bytes += record.range.size();
                });
  stats::noteBackups(count, bytes);
}

static void observeCommit() {
  if (stats::enabled)
    countRegionEnd(true);
  if (verify::enabled())
    verify::dropSnapshot();
}

static Range deadStack(uintptr_t liveStack) {
  return {__ckpt_log.lowestStack - RedZone, liveStack};
}

static void exemptPreserved(uintptr_t liveStack) {
  Thread &thread = thisThread;
  RangeSet &exempt = thread.context.exempt;
  uint64_t version = keepersVersion;
  exempt.add(deadStack(liveStack));
  for (Range local : thread.preservedLocals)
    exempt.add(local);
  keepPreservedGlobals();
  if (thread.keepersSeen != version && !mayKeptRangesMove()) {
    exempt.seal();
    thread.preserved = exempt.hulls();
    thread.keepersSeen = version;
  }
}

/// These two undo the simplest records of a region that is not busy, and return
/// whether those were all that it had. The first needs no call.
[[gnu::always_inline]] static inline bool undoWords(const char *begin) {
  const Thread &thread = thisThread;
  if (thread.keepersSeen != keepersVersion.load(std::memory_order_relaxed))
    return false;
  uintptr_t deepest = __ckpt_log.lowestStack - RedZone;
  __ckpt_log.cursor =
      restoreWords(begin, __ckpt_log.cursor,
                   {thread.preserved.low.end,
                    std::min(thread.preserved.high.begin, deepest)});
  return __ckpt_log.cursor == begin;
}

static bool undoWritten(const char *begin, uintptr_t liveStack) {
  const Thread &thread = thisThread;
  if (thread.keepersSeen != keepersVersion)
    return false;
  __ckpt_log.cursor = restoreWritten(
      begin, __ckpt_log.cursor,
      {thread.preserved.low, thread.preserved.high.join(deadStack(liveStack))});
  return __ckpt_log.cursor == begin;
}

static void undoWrites(uintptr_t liveStack) {
  Context &current = context();
  if (UnknownCode code = current.unknown)
    fail("cannot roll back: the region ran %s, whose writes are unknown. "
         "Build it with ckpt-cc, or mark it CKPT_UNTRACKED and back up what it "
         "writes with bkp_memory",
         SymbolName(code.name, code.address).text);
  if (stats::enabled)
    countRegionEnd(false);

  exemptPreserved(liveStack);
  if (current.firstAction() != current.actions.size())
    exemptForActions(liveStack);
  current.exempt.seal();
  restore(current.log.innermostSegment(), __ckpt_log.cursor, current.exempt);
  if (verify::enabled())
    verify::compareSnapshot(current.exempt);
  current.exempt.clear();
}

static void checkOutermost() {
  if (!isRegionOpen())
    fail("try_commit ran with no region open; was one entered by longjmp?");
  if (context().log.nesting() != 0)
    failLeftOpen();
}

static void endOutermost() {
  context().unknown = {};
  context().actions.clear();
  context().log.reset();
  if (thisThread.setAsideCount != 0)
    return resumeContext();
  // Once the state says so, a signal handler may use this log.
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  // Counting and verifying need every region to come through here.
  __ckpt_log.state = stats::enabled || verify::enabled() ? abi::State::Unready
                                                         : abi::State::Idle;
}

[[gnu::noinline]] static void beginSlowly(uintptr_t stack) {
  releaseAtThreadExit();
  stats::initialize();
  thisThread.isObserved = stats::enabled || verify::enabled();
  if (isContextTaken()) {
    // A frame that is no deeper than the open region's has replaced it, unless
    // unknown code or a signal has switched stacks.
    if (isRegionOpen() && stack >= __ckpt_log.regionStack &&
        !context().unknown && !mayBeInSignalHandler())
      failLeftOpen();
    openInNewContext(stack);
  } else {
    openOutermost(stack, abi::State::Busy);
  }
  if (verify::enabled())
    verify::takeSnapshot(stack);
}

[[gnu::noinline]] static void commitSlowly() {
  checkOutermost();
  observeCommit();
  runCommitActions();
  endOutermost();
}

[[gnu::noinline]] static void rollBackSlowly(uintptr_t liveStack) {
  if (__ckpt_log.state == abi::State::Plain &&
      undoWritten(__ckpt_log.base, liveStack)) {
    __ckpt_log.state = abi::State::Idle;
    return;
  }
  checkOutermost();
  undoWrites(liveStack);
  runRollbackActions(0);
  endOutermost();
}

[[gnu::noinline]] static void beginNestedSlowly(uintptr_t stack) {
  context().log.pushSegment();
  if (thisThread.isObserved)
    context().markBusy();
  if (verify::enabled())
    verify::takeSnapshot(stack);
}

static void checkNested() {
  if (context().log.nesting() == 0)
    fail("try_commit ran for a region that is not open; was it entered by "
         "longjmp?");
  context().markBusy();
}

[[gnu::noinline]] static void commitNestedSlowly() {
  checkNested();
  observeCommit();
  Context &current = context();
  if (UnknownCode earlier = current.levels.pop().outerUnknown)
    current.unknown = earlier;
  current.log.mergeSegment();
}

[[gnu::noinline]] static void rollBackNestedSlowly(uintptr_t liveStack) {
  if (UndoLog &log = context().log;
      log.isPlainNested() && undoWritten(log.innermostSegment(), liveStack))
    return log.popPlainSegment();
  checkNested();
  undoWrites(liveStack);
  Level level = context().levels.pop();
  context().unknown = level.outerUnknown;
  context().log.dropSegment();
  runRollbackActions(level.firstAction);
}

static void begin(uintptr_t stack) {
  if (__ckpt_log.state == abi::State::Idle)
    openOutermost(stack, abi::State::Plain);
  else
    beginSlowly(stack);
}

void __ckpt_begin() { begin(CKPT_CALLER_STACK); }
void __ckpt_begin_at(void *stack) { begin(asWord(stack)); }

void __ckpt_commit() {
  if (__ckpt_log.state == abi::State::Plain)
    __ckpt_log.state = abi::State::Idle;
  else
    commitSlowly();
}

void __ckpt_rollback(void *stackAtStart) {
  if (__ckpt_log.state == abi::State::Plain && undoWords(__ckpt_log.base))
    __ckpt_log.state = abi::State::Idle;
  else
    rollBackSlowly(std::max(CKPT_CALLER_STACK, asWord(stackAtStart)));
}

void __ckpt_begin_nested() {
  noteFrame(CKPT_CALLER_STACK);
  __ckpt_log.state = abi::State::Busy;
  if (UndoLog &log = context().log;
      log.hasRoomForSegment() && !thisThread.isObserved)
    log.pushSegment();
  else
    beginNestedSlowly(CKPT_CALLER_STACK);
}

void __ckpt_commit_nested() {
  if (UndoLog &log = context().log; log.isPlainNested())
    log.popPlainSegment();
  else
    commitNestedSlowly();
}

void __ckpt_rollback_nested(void *stackAtStart) {
  if (UndoLog &log = context().log;
      log.isPlainNested() && undoWords(log.innermostSegment()))
    log.popPlainSegment();
  else
    rollBackNestedSlowly(std::max(CKPT_CALLER_STACK, asWord(stackAtStart)));
}

void __ckpt_keep(const void *address, size_t size) {
  context().log.markBusy();
  context().exempt.add(Range::of(address, size));
}

void __ckpt_refuse_in_initializer(const char *file, int line) {
  fail("cannot roll back: the try_commit at %s:%d stands in the initialiser of "
       "an object, which would be left half made. Call it in a statement of "
       "its own",
       file, line);
}

void __ckpt_unknown(const char *what) { noteUnknown({what, nullptr}); }

void __ckpt_note_frame() { noteFrame(CKPT_CALLER_STACK); }
