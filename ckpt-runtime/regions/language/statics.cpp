// The first use of a function-local static, in a region.
//
// In a program with one thread, the initialisation is undone like anything
// else, and happens again at the next use. With more, another thread may
// already be using the variable, and after a step of a history any code may. So
// there it runs in a region of its own, which commits.

#include "regions/core/context.h"

#include <cerrno>
#include <sys/single_threaded.h>

using namespace ckpt;
using namespace ckpt::rt;

extern "C" int __cxa_atexit(void (*)(void *), void *, void *);

static bool freesOlderBlock(const Array<Action> &actions) {
  RangeSet made;
  for (const Action &action : actions)
    if (action.kind == Action::Allocation)
      made.add(action.block());
  made.seal();
  bool frees =
      std::any_of(actions.begin(), actions.end(), [&](const Action &a) {
        return a.waitsForCommit() && a.arguments[0] != 0 &&
               a.function != asCallback(__cxa_atexit) &&
               !made.overlaps({a.arguments[0], a.arguments[0] + 1});
      });
  made.release();
  return frees;
}

/// Whether the current region wrote bytes that \p other has backed up, other
/// than on the stack.
static bool writesSameBytes(SetAside &other) {
  const abi::Log &outer = other.words;
  // The initialiser's blocks may lie where either region has freed one.
  context().markBusy();
  context().log.cancelFreedRecords();
  RangeSet written;
  forEachRecord(__ckpt_log.base, __ckpt_log.cursor, [&](const Record &record) {
    if (record.isBackup() && record.range.begin != asWord(&errno) &&
        !record.range.overlaps(
            {__ckpt_log.lowestStack - RedZone, outer.regionStack}) &&
        other.context.log.mayHaveSaved(record.range))
      written.add(record.range);
  });
  if (written.empty())
    return false;
  written.seal();
  other.context.log.cancelFreedRecords(outer.base, outer.cursor);
  bool overlaps = false;
  forEachRecord(outer.base, outer.cursor, [&](const Record &record) {
    record.forEachRun(
        [&](Range run, const char *) { overlaps |= written.overlaps(run); });
  });
  written.release();
  return overlaps;
}

extern "C" {

void __ckpt_static_begin(int mustInitialize, uint64_t *guard) {
  if (!mustInitialize)
    return;
  if (__libc_single_threaded && !context().isStep) {
    context().log.recordReplaced(Range::of(guard, sizeof *guard), 0);
    return;
  }
  context().markBusy();
  context().log.indexSavedBytes();
  openInNewContext(CKPT_CALLER_STACK);
  context().staticGuard = guard;
}

void __ckpt_static_end(uint64_t *guard) {
  if (context().staticGuard != guard)
    return;
  context().staticGuard = nullptr;
  SetAside &outer = thisThread().setAside[thisThread().setAsideCount - 1];
  bool isEntangled =
      freesOlderBlock(context().actions) || writesSameBytes(outer);
  uintptr_t lowest = __ckpt_log.lowestStack;
  __ckpt_commit();
  noteFrame(lowest);
  if (isEntangled)
    __ckpt_unknown("the initialiser of a static variable, which other code "
                   "may be using, and which changed the region's own data");
}
}
