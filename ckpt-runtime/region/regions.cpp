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
  if (committed && !context().levels.empty())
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

static void undoWrites(uintptr_t liveStack) {
  Context &current = context();
  if (UnknownCode code = current.unknown)
    fail("cannot roll back: the region ran %s, whose writes are unknown. "
         "Build it with ckpt-cc, or mark it CKPT_UNTRACKED and back up what it "
         "writes with bkp_memory",
         SymbolName(code.name, code.address).text);
  if (stats::enabled)
    countRegionEnd(false);

  current.exempt.add({__ckpt_log.lowestStack - RedZone, liveStack});
  for (Range local : thisThread.preservedLocals)
    current.exempt.add(local);
  keepPreservedGlobals();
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
  if (!context().levels.empty())
    failLeftOpen();
}

static void endOutermost() {
  context().unknown = {};
  context().actions.clear();
  context().log.reset();
  // Counting and verifying need every region to come through here.
  __ckpt_log.state = stats::enabled || verify::enabled() ? abi::State::Unready
                                                         : abi::State::Idle;
  if (thisThread.setAsideCount != 0)
    resumeContext();
}

[[gnu::noinline]] static void beginSlowly(uintptr_t stack) {
  releaseAtThreadExit();
  stats::initialize();
  if (isContextTaken()) {
    // A frame that is no deeper than the open region's has replaced it, unless
    // unknown code or a signal has switched stacks.
    if (isRegionOpen() && stack >= __ckpt_log.regionStack &&
        !context().unknown && !mayBeInSignalHandler())
      failLeftOpen();
    setContextAside();
  }
  openOutermost(stack, abi::State::Busy);
  if (verify::enabled())
    verify::takeSnapshot(stack);
}

[[gnu::noinline]] static void commitSlowly() {
  checkOutermost();
  observeCommit();
  runCommitActions();
  endOutermost();
}

void __ckpt_begin() {
  if (__ckpt_log.state == abi::State::Idle)
    openOutermost(CKPT_CALLER_STACK, abi::State::Plain);
  else
    beginSlowly(CKPT_CALLER_STACK);
}

void __ckpt_commit() {
  if (__ckpt_log.state == abi::State::Plain)
    __ckpt_log.state = abi::State::Idle;
  else
    commitSlowly();
}

void __ckpt_rollback(void *stackAtStart) {
  checkOutermost();
  undoWrites(
      std::max(CKPT_CALLER_STACK, reinterpret_cast<uintptr_t>(stackAtStart)));
  runRollbackActions(0);
  endOutermost();
}

void __ckpt_begin_nested() {
  Context &current = context();
  current.levels.push({current.actions.size(), current.unknown});
  current.unknown = {};
  current.log.pushSegment();
  noteFrame(CKPT_CALLER_STACK);
  __ckpt_log.state = abi::State::Busy;
  if (verify::enabled())
    verify::takeSnapshot(CKPT_CALLER_STACK);
}

static void checkNested() {
  if (context().levels.empty())
    fail("try_commit ran for a region that is not open; was it entered by "
         "longjmp?");
}

void __ckpt_commit_nested() {
  checkNested();
  observeCommit();
  Context &current = context();
  if (UnknownCode earlier = current.levels.pop().outerUnknown)
    current.unknown = earlier;
  current.log.mergeSegment();
}

void __ckpt_rollback_nested(void *stackAtStart) {
  checkNested();
  undoWrites(
      std::max(CKPT_CALLER_STACK, reinterpret_cast<uintptr_t>(stackAtStart)));
  Level level = context().levels.pop();
  context().unknown = level.outerUnknown;
  context().log.dropSegment();
  runRollbackActions(level.firstAction);
}

void __ckpt_keep(const void *address, size_t size) {
  context().exempt.add(Range::of(address, size));
}

void __ckpt_unknown(const char *what) { noteUnknown({what, nullptr}); }

void __ckpt_note_frame() { noteFrame(CKPT_CALLER_STACK); }
