#include "region/actions.h"

#include "language/exceptions.h"
#include "region/context.h"
#include "support/failure.h"
#include "support/keep_errno.h"
#include "verify/verify.h"

#include <ckpt/ckpt.h>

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

void addAction(const Action &action) {
  context().markBusy();
  context().actions.push(action);
}

void exemptForActions(uintptr_t liveStack) {
  Context &current = context();
  Action *first = current.actions.begin() + current.firstAction();
  auto has = [&](Action::Kind kind) {
    return std::any_of(first, current.actions.end(), [=](const Action &action) {
      return action.kind == kind;
    });
  };
  if (has(Action::Exception))
    rescueExceptions(liveStack);
  // A hook's argument is often a new block.
  if (has(Action::RollbackHook))
    for (Action *action = first; action != current.actions.end(); ++action)
      if (action->kind == Action::Allocation)
        current.exempt.add(action->block());
}

void runCommitActions() {
  Array<Action> &actions = context().actions;
  if (actions.empty())
    return;
  Ending ending;
  for (const Action &action : actions)
    if (action.kind == Action::Deferred || action.kind == Action::CommitHook)
      action.run();
  actions.clear();
}

void runRollbackActions(size_t first) {
  Array<Action> &actions = context().actions;
  if (first == actions.size())
    return;
  Ending ending;
  for (size_t i = actions.size(); i > first; --i)
    if (const Action &action = actions[i - 1];
        action.kind == Action::RollbackHook ||
        (action.kind == Action::Allocation && !action.survives))
      action.run();

  size_t kept = first;
  for (size_t i = first; i < actions.size(); ++i) {
    if (actions[i].kind == Action::RollbackHook && verify::enabled())
      verify::noteUntrackedCode();
    if (std::exchange(actions[i].survives, false))
      actions[kept++] = actions[i];
  }
  actions.truncate(kept);
}

} // namespace ckpt::rt

using namespace ckpt;
using namespace ckpt::rt;

void __ckpt_allocated(void *block, size_t size, abi::Callback release,
                      uintptr_t extra) {
  if (block && isRegionOpen())
    addAction({Action::Allocation,
               release,
               {asWord(block), extra},
               std::max<size_t>(size, 1)});
}

void __ckpt_defer(abi::Callback function, uintptr_t a, uintptr_t b,
                  uintptr_t c) {
  if (isRegionOpen())
    addAction({Action::Deferred, function, {a, b, c}});
  else
    function(a, b, c);
}

void ckpt_on_commit(ckpt_hook hook, void *argument) noexcept {
  if (!hook)
    fail("ckpt_on_commit was given a null hook");
  if (isRegionOpen())
    addAction({Action::CommitHook, asCallback(hook), {asWord(argument)}});
  else
    hook(argument);
}

void ckpt_on_rollback(ckpt_hook hook, void *argument) noexcept {
  if (!hook)
    fail("ckpt_on_rollback was given a null hook");
  if (isRegionOpen())
    addAction({Action::RollbackHook, asCallback(hook), {asWord(argument)}});
}
