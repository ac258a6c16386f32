// Calls that wait for the end of a region.
#ifndef CKPT_RUNTIME_REGION_ACTIONS_H
#define CKPT_RUNTIME_REGION_ACTIONS_H

#include "abi.h"
#include "support/range_set.h"

namespace ckpt::rt {

struct Action {
  enum Kind : uint8_t {
    Allocation, ///< A rollback frees this new block.
    Exception,  ///< A new block that the C++ library frees.
    Deferred,   ///< The commit makes this call, such as one to free.
    CommitHook,
    RollbackHook,
    Cancelled,
  };
  /// For the search for what an exception owns.
  enum Mark : uint8_t { Unseen, Reached, Freed };

  Kind kind;
  abi::Callback function;
  uintptr_t arguments[3];
  size_t blockSize = 0;
  /// The coming rollback leaves it to the enclosing region.
  bool survives = false;
  Mark mark = Unseen;

  void run() const { function(arguments[0], arguments[1], arguments[2]); }
  Range block() const { return {arguments[0], arguments[0] + blockSize}; }
};

/// Every supported ABI passes these arguments in registers, where a function
/// that takes fewer ignores the rest.
template <class Function> abi::Callback asCallback(Function *function) {
  return reinterpret_cast<abi::Callback>(
      reinterpret_cast<void (*)()>(function));
}

inline uintptr_t asWord(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

void addAction(const Action &action);

/// Exempts from the coming rollback whatever the innermost region's actions
/// still need.
void exemptForActions(uintptr_t liveStack);

/// Both drop the actions that they have dealt with.
void runCommitActions();
void runRollbackActions(size_t first);

} // namespace ckpt::rt

#endif
