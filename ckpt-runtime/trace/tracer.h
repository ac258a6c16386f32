// The state of a trace. docs/restart.md says what is traced and why.
#ifndef CKPT_RUNTIME_TRACE_TRACER_H
#define CKPT_RUNTIME_TRACE_TRACER_H

#include "trace/threads.h"
#include "trace/unprotected.h"
#include "trace/variables.h"

namespace ckpt::trace {

struct Tracer {
  Tape tape;
  Code code;
  Memory memory{tape, code};
  Variables variables{tape, memory};
  Unprotected unprotected{tape, memory};

  /// This label depends on all that may have set `errno`.
  Label errors = NoLabel;
  uint32_t loads = 0;
  bool hasAnalysedMain = false;
  /// False until the first save or restore.
  bool hasLabels = false;
};

constexpr const char *ObservesFlags =
    "the program tests or traps floating-point exceptions";

/// Reads the settings and starts the trace. Later calls do nothing.
void start();

/// Ends the locals below \p top, such as those of frames that other code has
/// jumped out of. Gives up, and fails, if other code has switched stacks.
bool trimStack(Memory &memory, const void *top);

/// Prints a line of progress if one is due.
void showProgress();

inline uintptr_t addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace ckpt::trace

#endif
