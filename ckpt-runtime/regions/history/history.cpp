// A history is a list of steps, from oldest to newest. The newest may be
// undone.

#include "regions/core/context.h"
#include "regions/history/closure.h"
#include "regions/history/recorder.h"
#include "support/failure.h"
#include "support/keep_errno.h"
#include "support/unwinding.h"

#include <ckpt/history.h>

#include <cstdlib>
#include <new>

using namespace ckpt;
using namespace ckpt::rt;

struct ckpt_history {
  Step *oldest = nullptr, *newest = nullptr;
  /// The newest step that is not undone, or null.
  Step *current = nullptr;
  size_t done = 0, undone = 0, bytes = 0;
  size_t maxSteps = SIZE_MAX, maxBytes = SIZE_MAX;
  Span<Range> included;
  /// The thread that is in a call on this history.
  std::atomic<const Thread *> user{nullptr};

  void append(Step *step) {
    step->older = newest;
    (newest ? newest->newer : oldest) = step;
    newest = current = step;
    ++done;
    bytes += step->bytes();
  }

  Step *remove(Step *step) {
    (step->older ? step->older->newer : oldest) = step->newer;
    (step->newer ? step->newer->older : newest) = step->older;
    bytes -= step->bytes();
    return step;
  }

  void discardNewest() {
    --undone;
    remove(newest)->discard();
  }

  void forgetOldest() {
    if (--done == 0)
      current = nullptr;
    remove(oldest)->forget();
  }

  void applyLimits() {
    while (done > maxSteps || (done != 0 && bytes > maxBytes))
      forgetOldest();
    while (undone != 0 && bytes > maxBytes)
      discardNewest();
  }
};

namespace {

void checkNotNull(const ckpt_history *history, const char *call) {
  if (!history)
    fail("%s was given a null history", call);
}

void claim(ckpt_history *history, const char *call) {
  checkNotNull(history, call);
  if (isRegionOpen())
    fail("%s was called inside a %s; call it after that has ended", call,
         context().isStep ? "step" : "region");
  const Thread *user = nullptr;
  if (!history->user.compare_exchange_strong(user, &thisThread()))
    fail(user == &thisThread()
             ? "%s was called on a history from one of its own hooks"
             : "%s was called on a history that another thread is using",
         call);
}

void unclaim(ckpt_history *history) {
  history->user.store(nullptr, std::memory_order_release);
}

/// Holds a history for one call.
class Claim {
public:
  Claim(ckpt_history *history, const char *call) : history(history) {
    claim(history, call);
  }
  ~Claim() { unclaim(history); }
  Claim(const Claim &) = delete;
  Claim &operator=(const Claim &) = delete;

private:
  ckpt_history *history;
  KeepErrno keepErrno;
};

struct StepCall {
  bool (*step)(void *);
  void *argument;
  bool result = false;
};

void runStep(void *argument) {
  auto &call = *static_cast<StepCall *>(argument);
  call.result = cloneOf(call.step)(call.argument);
}

void rollBackStep() {
  __ckpt_rollback(reinterpret_cast<void *>(__ckpt_log.regionStack));
}

void unclaimAtRollback(Action &action) {
  unclaim(reinterpret_cast<ckpt_history *>(action.arguments[0]));
}

} // namespace

ckpt_history *ckpt_history_create() noexcept {
  // This thread is likely to hold variables that the steps could reach.
  listThisThread();
  void *block = std::malloc(sizeof(ckpt_history));
  return block ? new (block) ckpt_history() : nullptr;
}

void ckpt_history_destroy(ckpt_history *history) noexcept {
  if (!history)
    return;
  // Untracked code gets here, such as a destructor that `exit` runs in a step.
  if (isRegionOpen())
    return __ckpt_defer(asCallback(ckpt_history_destroy), asWord(history), 0,
                        0);
  KeepErrno keepErrno;
  claim(history, "ckpt_history_destroy");
  history->maxSteps = history->maxBytes = 0;
  history->applyLimits();
  std::free(history->included.first);
  std::free(history);
}

bool ckpt_record(ckpt_history *history, bool (*step)(void *), void *argument) {
  if (!step)
    fail("ckpt_record was given a null step");
  claim(history, "ckpt_record");
  addTakenClones();
  __ckpt_begin();
  context().isStep = true;
  context().markBusy();
  // A longjmp would pass this function by, but not the rollback.
  context().actions.push(
      {Action::Reversible, asCallback(unclaimAtRollback), {asWord(history)}});

  StepCall call{step, argument};
  __ckpt_call_with_cleanup(runStep, &call, rollBackStep);
  if (!call.result) {
    rollBackStep();
    return false;
  }

  KeepErrno keepErrno;
  prepareToEndOutermost();
  Step *made = takeStep(/*firstAction=*/1, history->included);
  __ckpt_commit();
  while (history->undone != 0)
    history->discardNewest();
  history->append(made);
  history->applyLimits();
  unclaim(history);
  return true;
}

extern "C" void __ckpt_end_closure(ckpt_history *history,
                                   void (*destroy)(void *),
                                   void *closure) noexcept {
  if (history->current)
    endClosure(*history->current, destroy, closure);
  else
    destroy(closure);
}

size_t ckpt_undo(ckpt_history *history, size_t steps) noexcept {
  Claim claimed(history, "ckpt_undo");
  steps = std::min(steps, history->done);
  for (size_t i = 0; i != steps; ++i) {
    std::exchange(history->current, history->current->older)->undo();
    --history->done;
    ++history->undone;
  }
  return steps;
}

size_t ckpt_redo(ckpt_history *history, size_t steps) noexcept {
  Claim claimed(history, "ckpt_redo");
  size_t count = 0;
  for (; count != steps && history->undone != 0; ++count) {
    Step *next = history->current ? history->current->newer : history->oldest;
    if (!next->canRedo())
      break;
    next->redo();
    history->current = next;
    ++history->done;
    --history->undone;
  }
  history->applyLimits();
  return count;
}

size_t ckpt_forget(ckpt_history *history, size_t steps) noexcept {
  Claim claimed(history, "ckpt_forget");
  steps = std::min(steps, history->done);
  for (size_t i = 0; i != steps; ++i)
    history->forgetOldest();
  return steps;
}

void ckpt_history_include(ckpt_history *history, void *address,
                          size_t size) noexcept {
  Claim claimed(history, "ckpt_history_include");
  Span<Range> &included = history->included;
  const Range object = Range::of(address, size);
  if (std::any_of(included.begin(), included.end(),
                  [=](Range known) { return known.contains(object); }))
    return;
  void *grown = std::realloc(included.first, included.bytes() + sizeof object);
  if (!grown)
    fail("there is no memory for ckpt_history_include");
  included.first = static_cast<Range *>(grown);
  included.first[included.count++] = object;
}

size_t ckpt_history_steps(const ckpt_history *history) noexcept {
  checkNotNull(history, "ckpt_history_steps");
  return history->done;
}

size_t ckpt_history_undone_steps(const ckpt_history *history) noexcept {
  checkNotNull(history, "ckpt_history_undone_steps");
  return history->undone;
}

size_t ckpt_history_bytes(const ckpt_history *history) noexcept {
  checkNotNull(history, "ckpt_history_bytes");
  return history->bytes;
}

void ckpt_history_set_limits(ckpt_history *history, size_t steps,
                             size_t bytes) noexcept {
  Claim claimed(history, "ckpt_history_set_limits");
  history->maxSteps = steps;
  history->maxBytes = bytes;
  history->applyLimits();
}
