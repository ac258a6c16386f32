// One step of a history: what it changed, and the calls that wait for its fate.
//
//                      its frees and commit hooks   its new blocks
//   forgotten          run                          stay
//   undone, discarded  never run                    are freed
#ifndef CKPT_RUNTIME_REGIONS_HISTORY_STEP_H
#define CKPT_RUNTIME_REGIONS_HISTORY_STEP_H

#include "regions/core/actions.h"
#include "regions/core/thread_memory.h"
#include "regions/core/unknown_code.h"
#include "regions/history/changes.h"

namespace ckpt::rt {

class Step {
public:
  struct Contents {
    Changes changes;
    Span<Action> actions;
    /// The threads whose thread-local variables are among the changes.
    Span<ThreadMemory> threads;
    /// If this is set, an undo aborts.
    UnknownCode unknown;
  };

  /// Copies \p contents into one block of the heap.
  static Step *create(const Contents &contents);

  void undo();
  void redo();
  bool canRedo() const { return !hasRunHooks; }
  /// Both of these destroy the step. Only one that is undone can be discarded.
  void forget();
  void discard();

  bool changesAnyOf(const RangeSet &set) const;

  /// Includes the blocks whose release waits for the step.
  size_t bytes() const { return size; }

  Step *older = nullptr, *newer = nullptr;

private:
  void beforeSwap(const char *operation);
  void afterSwap();
  void destroy();

  Contents contents;
  size_t size = 0;
  bool hasRunHooks = false;
  /// For --ckpt-verify, what the last record, undo or redo left in memory.
  class ExpectedWords *expected = nullptr;
};

} // namespace ckpt::rt

#endif
