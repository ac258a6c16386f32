#include "regions/core/actions.h"

#include "regions/core/address_sanitizer.h"
#include "regions/core/atomic_pointers.h"
#include "regions/core/context.h"
#include "regions/verify/verify.h"
#include "support/failure.h"
#include "support/keep_errno.h"

#include <ckpt/ckpt.h>

#include <cassert>
#include <sys/single_threaded.h>
#include <utility>

namespace ckpt::rt {
namespace {

/// While one of these lives, no region counts as open, so that nothing adds to
/// the list of actions.
class Ending {
public:
  Ending() { context().isEnding = true; }
  ~Ending() { context().isEnding = false; }

private:
  KeepErrno keepErrno;
};

} // namespace

void addCall(const Action &action) {
  Context &current = context();
  if (action.kind == Action::RollbackHook)
    current.markGuarded();
  else
    current.markBusy();
  current.actions.push(action);
  current.newBlocks.pinAll();
}

void addBlock(Action::Kind kind, Range block, abi::Callback release,
              uintptr_t extra) {
  assert((kind == Action::Allocation || kind == Action::Exception) &&
         "only these kinds describe a block");
  Context &current = context();
  if (kind == Action::Exception)
    current.markGuarded();
  else
    current.markBusy();
  uint64_t stamp = current.log.noteNewBlock(block);
  current.actions.push(
      {kind, release, {block.begin, extra, stamp}, block.size()});
}

void dropActions(size_t first) {
  context().newBlocks.truncate(first);
  context().actions.truncate(first);
}

bool isPreserved(const Action &allocation) {
  const AroundPreserved *preserved = preservedRanges();
  return preserved && preserved->overlaps(allocation.block());
}

void freeUnlessPreserved(const Action &allocation) {
  if (!isPreserved(allocation))
    allocation.run();
}

static Action *firstAction() {
  return context().actions.begin() + context().firstAction();
}

static bool has(Action::Kind kind) {
  return std::any_of(firstAction(), context().actions.end(),
                     [=](const Action &action) { return action.kind == kind; });
}

/// A hook's argument is often a new block.
void exemptForHooks() {
  if (has(Action::RollbackHook))
    std::for_each(firstAction(), context().actions.end(), [](Action &action) {
      if (action.kind == Action::Allocation)
        context().exempt.add(action.block());
    });
}

void exemptForActions(uintptr_t liveStack) {
  if (context().rescuesExceptions() && has(Action::Exception))
    context().rescue->beforeRestore(liveStack);
  if (has(Action::AtomicStore))
    lockAtomicPointers(deadStack(liveStack));
  exemptForHooks();
}

static void undo(Action &action) {
  if (action.kind == Action::RollbackHook)
    return action.run();
  if (action.kind == Action::Reversible)
    return action.reverse();
  if (action.kind != Action::Allocation || action.survives)
    return;
  if (action.isShared)
    context().member.steps->forget(action.block());
  freeUnlessPreserved(action);
}

void runCommitActions() {
  Array<Action> &actions = context().actions;
  if (actions.empty() && context().references.size() == 0)
    return;
  Ending ending;
  // An earlier hook may still use a block.
  if (asan::enabled())
    std::for_each(actions.begin(), actions.end(), asan::unpoison);
  if (context().references.size() != 0)
    context().references.commit();
  for (const Action &action : actions)
    if (action.waitsForCommit() || action.kind == Action::CommitHook)
      action.run();
  dropActions(0);
}

void runRollbackActions(size_t first, size_t firstReference) {
  assert(first <= context().actions.size() &&
         "the region's actions were dropped already");
  Array<Action> &actions = context().actions;
  if (first == actions.size() && firstReference == context().references.size())
    return;
  Ending ending;
  if (asan::enabled())
    std::for_each(actions.begin() + first, actions.end(), asan::unpoison);
  if (!__libc_single_threaded || context().references.size() != 0) {
    context().references.revive(firstReference);
    unlockAtomicPointers();
    context().references.rollBack(firstReference);
  }
  for (size_t i = actions.size(); i > first; --i)
    undo(actions[i - 1]);

  context().newBlocks.truncate(first);
  size_t kept = first;
  for (size_t i = first; i < actions.size(); ++i) {
    if (actions[i].kind == Action::RollbackHook && verify::enabled())
      verify::noteUntrackedCode();
    if (actions[i].survives) {
      actions[i].survives = false;
      actions[kept++] = actions[i];
    }
  }
  // The enclosing region's rollback must now look at the actions that survive.
  if (kept != first)
    __ckpt_log.state |= abi::Guarded;
  actions.truncate(kept);
}

} // namespace ckpt::rt

using namespace ckpt;
using namespace ckpt::rt;

void __ckpt_defer(abi::Callback function, uintptr_t a, uintptr_t b,
                  uintptr_t c) {
  if (isRegionOpen())
    addCall({Action::Deferred, function, {a, b, c}});
  else
    function(a, b, c);
}

void ckpt_on_commit(ckpt_hook hook, void *argument) noexcept {
  if (!hook)
    fail("ckpt_on_commit was given a null hook");
  if (isRegionOpen())
    addCall({Action::CommitHook, asCallback(hook), {asWord(argument)}});
  else
    hook(argument);
}

void ckpt_on_rollback(ckpt_hook hook, void *argument) noexcept {
  if (!hook)
    fail("ckpt_on_rollback was given a null hook");
  if (isRegionOpen())
    addCall({Action::RollbackHook, asCallback(hook), {asWord(argument)}});
}
