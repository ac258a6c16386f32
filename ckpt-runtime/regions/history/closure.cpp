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

void endClosure(const Step &step, void (*destroy)(void *), void *closure) {
  __ckpt_begin();
  context().markBusy();
  cloneOf(destroy)(closure);
  checkFreedBlocks(step);
  __ckpt_commit();
}

} // namespace ckpt::rt
