// How a tracer that is linked into the program learns what the stores do.
#ifndef CKPT_RUNTIME_RESTART_OBSERVER_H
#define CKPT_RUNTIME_RESTART_OBSERVER_H

#include <ckpt/restart.h>

namespace ckpt::restart {

/// A protected variable. Its pointers are valid only during the observer's
/// call.
struct ObservedVariable {
  const char *name;
  ckpt_type type;
  uint64_t count;
  const uint64_t *extents;
  size_t dimensions; ///< Zero if no shape was given.
  void *data;
  bool isOnDevice;
};

struct Event {
  enum Kind {
    Protect,    ///< A variable was added, removed, moved or given a shape.
    Save,       ///< The variables' present values were saved, or copied to be.
    Restore,    ///< The variables were overwritten.
    FreshStart, ///< A restore found nothing, and returns CKPT_NONE.
    Close,
  };
  Kind kind;
  const ckpt_store *store;
  int64_t version; ///< The number of the version saved or restored.
  /// All that the store now protects.
  const ObservedVariable *variables;
  size_t variableCount;
  /// Where a restore puts the version's number, or null.
  const int64_t *versionAddress;
  /// Whether the store belongs to a job of several ranks.
  bool isOfRanks;
};

} // namespace ckpt::restart

/// Called on the program's own thread, as each call that succeeded returns. A
/// program that defines this saves every element, whatever `CKPT_MASK` says.
extern "C" [[gnu::visibility("default")]] void
__ckpt_restart_observe(const ckpt::restart::Event *event);

#endif
