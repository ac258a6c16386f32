#include "regions/history/closure.h"

#include "regions/core/context.h"
#include "regions/language/allocators.h"
#include "support/failure.h"
#include "support/per_thread.h"

namespace ckpt::rt {

/// Aborts if the open region has freed a block that \p step changed.
static void checkFreedBlocks(const Step &step) {
  // Whatever its size, a shared_ptr's control block has its counts in here.
  constexpr size_t MinBlock = 2 * sizeof(void *);
  RangeSet &freed = PerThread<RangeSet>::get();
  freed.clear();
  for (const Action &action : context().actions)
    if (action.kind == Action::Release && freesHeapBlock(action))
      freed.add(
          {action.arguments[0],
           action.arguments[0] + std::max(sizeOfFreedBlock(action), MinBlock)});
  freed.seal();
  if (!freed.empty() && step.changesAnyOf(freed))
    fail("History::record: what the step captured by value is the last owner "
         "of memory that the step changed, so an undo would use freed memory. "
         "Make the copy inside the step instead");
}

/// Warns if the open region has written to a word that \p step changed. That is
/// most often the count of a captured shared_ptr, which an undo would leave too
/// high. The object then leaks, but no memory is damaged.
static void checkWrites(const Step &step) {
  RangeSet &written = PerThread<RangeSet>::get();
  written.clear();
  forEachRecord(__ckpt_log.base, __ckpt_log.cursor, [&](const Record &record) {
    record.forEachRun([&](Range run, const char *) { written.add(run); });
  });
  written.seal();
  static Warning warning;
  if (step.changesAnyOf(written))
    warning.once("History::record: destroying what the step captured by value "
                 "changes memory that the step changed too, such as the count "
                 "of a shared_ptr. An undo will not put that back exactly. "
                 "Make the copy inside the step instead");
}

void endClosure(const Step &step, void (*destroy)(void *), void *closure) {
  __ckpt_begin();
  context().markBusy();
  cloneOf(destroy)(closure);
  checkFreedBlocks(step);
  checkWrites(step);
  __ckpt_commit();
}

} // namespace ckpt::rt
