#include "regions/history/step.h"

#include "regions/core/address_sanitizer.h"
#include "regions/history/expected_words.h"
#include "regions/language/allocators.h"
#include "regions/verify/verify.h"
#include "support/failure.h"

#include <cstdlib>
#include <memory>
#include <utility>

namespace ckpt::rt {

Step *Step::create(const Contents &contents) {
  size_t size = sizeof(Step) + contents.changes.bytes() +
                contents.actions.bytes() + contents.threads.bytes();
  void *block = std::malloc(size);
  if (!block)
    fail("there is no memory for a step of %zu bytes", size);
  auto *step = new (block) Step();
  step->contents = contents;
  void *next = step + 1;
  auto move = [&](auto &span) {
    auto *copy = static_cast<decltype(span.first)>(next);
    next = std::uninitialized_copy(span.begin(), span.end(), copy);
    span.first = copy;
  };
  move(step->contents.changes.words);
  move(step->contents.changes.lines);
  move(step->contents.changes.sums);
  move(step->contents.actions);
  move(step->contents.threads);

  step->size = size;
  for (const Action &action : contents.actions)
    if (action.kind == Action::Release && freesHeapBlock(action))
      step->size += sizeOfFreedBlock(action);
  step->afterSwap();
  return step;
}

void Step::beforeSwap(const char *operation) {
  for (ThreadMemory &thread : contents.threads)
    if (thread.locals.size() != 0 && !isThreadAlive(thread.serial))
      contents.changes.filterWords(
          [gone = std::exchange(thread.locals, {})](
              uintptr_t address, uint64_t mask, const char *) {
            return mask & ~maskWithin(gone, address);
          });
  if (expected)
    expected->check(contents.changes, operation);
}

void Step::afterSwap() {
  if (!verify::enabled())
    return;
  std::free(expected);
  expected = ExpectedWords::create(contents.changes);
}

void Step::undo() {
  if (contents.unknown)
    failAfter(contents.unknown, "a step that ckpt_undo has reached");
  beforeSwap("undo");
  contents.changes.undo();
  for (Action *action = contents.actions.end();
       action != contents.actions.begin();) {
    --action;
    if (asan::enabled())
      asan::unpoison(*action);
    if (action->kind == Action::Reversible)
      action->reverse();
    // As after a rollback, a preserved block is now the program's to free.
    if (action->kind == Action::Allocation && isPreserved(*action))
      action->kind = Action::Cancelled;
    if (action->kind == Action::RollbackHook) {
      hasRunHooks = true;
      action->run();
    }
  }
  afterSwap();
}

void Step::redo() {
  beforeSwap("redo");
  contents.changes.redo();
  for (Action &action : contents.actions)
    if (action.kind == Action::Reversible)
      action.reverse();
    else if (action.kind == Action::Release && asan::enabled())
      asan::poison(action);
  afterSwap();
}

void Step::forget() {
  // An earlier hook may still use a block.
  if (asan::enabled())
    std::for_each(contents.actions.begin(), contents.actions.end(),
                  asan::unpoison);
  for (const Action &action : contents.actions)
    if (action.waitsForCommit() || action.kind == Action::CommitHook)
      action.run();
  destroy();
}

void Step::discard() {
  for (const Action *action = contents.actions.end();
       action != contents.actions.begin();)
    if (--action; action->kind == Action::Allocation)
      freeUnlessPreserved(*action);
  destroy();
}

bool Step::changesAnyOf(const RangeSet &set) const {
  bool found = false;
  contents.changes.filterWords(
      [&](uintptr_t address, uint64_t mask, const char *) {
        found |= mask != 0 && set.overlaps({address, address + 8});
        return mask;
      });
  return found;
}

void Step::destroy() {
  std::free(expected);
  std::free(this);
}

} // namespace ckpt::rt
