// The state of one thread's open regions.
#ifndef CKPT_RUNTIME_REGION_CONTEXT_H
#define CKPT_RUNTIME_REGION_CONTEXT_H

#include "log/undo_log.h"

namespace ckpt::rt {

/// A call that waits for the end of a region.
struct Action {
  enum When : uint8_t { OnCommit, OnRollback };

  When when;
  abi::Callback function;
  uintptr_t arguments[3];
  /// Not zero if this frees a block of that size which the region allocated.
  size_t blockSize = 0;

  void run() const { function(arguments[0], arguments[1], arguments[2]); }
  Range block() const { return {arguments[0], arguments[0] + blockSize}; }
};

/// Code whose writes are unknown, by its name or else by its address.
struct UnknownCode {
  const char *name = nullptr;
  const void *address = nullptr;

  explicit operator bool() const { return name || address; }
};

/// What a nested region needs to hand back to the one around it.
struct Level {
  size_t firstAction;
  UnknownCode outerUnknown;
};

/// An outermost region and those nested in it.
struct Context {
  UndoLog log;
  Array<Level> levels;
  Array<Action> actions;
  UnknownCode unknown; ///< The first that the innermost region ran.
  RangeSet exempt;     ///< From the coming rollback.
  /// An outermost region has ended, and its actions are running.
  bool isEnding = false;

  size_t firstAction() const {
    return levels.empty() ? 0 : levels.back().firstAction;
  }

  void release() {
    log.release();
    levels.release();
    actions.release();
    exempt.release();
  }
};

/// Code that is not tracked, such as a hook or a signal handler, may open a
/// region while another is open. The two have nothing to do with each other, so
/// the first one's context is set aside meanwhile.
struct SetAside {
  abi::Log words;
  Context context;
};

struct Thread {
  Context context;
  /// The first `setAsideCount` are waiting, and the rest are spares.
  Array<SetAside> setAside;
  size_t setAsideCount = 0;
  Array<Range> preservedLocals;
  bool releasesAtExit = false;
};

extern __thread Thread thisThread __attribute__((tls_model("initial-exec")));

inline Context &context() { return thisThread.context; }

inline bool isContextTaken() { return __ckpt_log.state >= abi::State::Plain; }
inline bool isRegionOpen() { return isContextTaken() && !context().isEnding; }

/// Arranges for the thread's memory to be released when it ends.
void releaseAtThreadExit();

void setContextAside();
void resumeContext();

inline void addAction(const Action &action) {
  context().actions.push(action);
  markBusy();
}

inline void noteUnknown(UnknownCode code) {
  if (isRegionOpen() && !context().unknown) {
    context().unknown = code;
    markBusy();
  }
}

/// The stack pointer of the function that called the current one.
#define CKPT_CALLER_STACK reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())

inline void noteFrame(uintptr_t stack) {
  __ckpt_log.lowestStack = std::min(__ckpt_log.lowestStack, stack);
}

} // namespace ckpt::rt

#endif
