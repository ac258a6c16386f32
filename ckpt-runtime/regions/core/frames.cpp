// Keeps track of CKPT_PRESERVE locals, and of longjmp, which ends frames and
// regions without running their code. The regions are rolled back where it
// lands.

#include "regions/core/context.h"
#include "support/failure.h"

#include <csetjmp>

using namespace ckpt;
using namespace ckpt::rt;

void __ckpt_unpreserve(const void *address) {
  thisThread().preservedLocals.remove(addressOf(address));
}

void __ckpt_preserve(const void *address, size_t size) {
  // Without lifetime markers, a declaration in a loop comes here each time.
  __ckpt_unpreserve(address);
  Range local = Range::of(address, size);
  thisThread().preservedLocals.add(local);
  thisThread().preserved.addHigh(local);
  __ckpt_log.nothingKeptAt = 0;
}

extern "C" size_t __ckpt_jmp_buf_size(int64_t savesSignalMask) {
  return savesSignalMask ? sizeof(jmp_buf) : sizeof(__jmp_buf) + sizeof(int);
}

uint64_t __ckpt_before_setjmp() {
  if (!currentThread)
    return 0;
  return uint64_t(currentThread->preservedLocals.size()) << 32 | openRegions();
}

extern "C" void __ckpt_before_longjmp(const void *buffer) {
  context().jumpBuffer = buffer;
  context().jumpStack = CKPT_CALLER_STACK;
}

/// The rollback's own calls overwrite the frames that the jump has left.
static void checkHooks(Range left) {
  const Array<Action> &actions = context().actions;
  for (size_t i = context().firstAction(); i != actions.size(); ++i)
    if (uintptr_t argument = actions[i].arguments[0];
        actions[i].kind == Action::RollbackHook &&
        left.overlaps({argument, argument + 1}))
      fail("cannot roll back: longjmp left a region, and the frame that holds "
           "the argument of its rollback hook. Call try_commit before jumping");
}

/// Rolls back regions until only \p kept are open. A signal may have
/// interrupted code that held part of the log in registers, so the jump must
/// have been made by the region's own code.
static void leaveRegions(uint32_t kept, const void *buffer, void *stack) {
  bool isTracked = std::exchange(context().jumpBuffer, nullptr) == buffer;
  const Range left = {context().jumpStack, addressOf(stack)};
  while (kept < openRegions()) {
    const Context &current = context();
    if (!isTracked || current.isEnding || current.staticGuard ||
        (isSharedRegion() && !current.member.isOwner))
      fail("cannot roll back: longjmp left a region from a signal handler, a "
           "hook, ckpt_run_in or untracked code. Set a flag there, and jump "
           "from "
           "the region's own code");
    if (isSharedRegion()) {
      current.member.steps->close();
      continue;
    }
    checkHooks(left);
    isTracked = current.log.nesting() != 0;
    (isTracked ? __ckpt_rollback_nested : __ckpt_rollback)(stack);
  }
}

void __ckpt_after_longjmp(uint64_t token, const void *buffer) {
  if (uint32_t(token) > openRegions())
    fail("longjmp jumped into a region that has ended");
  if (!currentThread)
    return;
  currentThread->preservedLocals.truncate(token >> 32);
  leaveRegions(token, buffer, CKPT_CALLER_FRAME);
}
