// The state of a trace. docs/critical-elements.md says what is traced and why.
#ifndef CKPT_RUNTIME_TRACE_TRACER_H
#define CKPT_RUNTIME_TRACE_TRACER_H

#include "trace/threads.h"
#include "trace/variables.h"

namespace ckpt::trace {

struct Tracer {
  Tape tape;
  Code code;
  Memory memory{tape, code};
  Variables variables{tape, memory};

  /// Depends on all that may have set `errno`.
  Label errors = NoLabel;
  uint32_t loads = 0;
  bool hasAnalysedMain = false;
};

/// Does nothing the second time.
void start();

/// Prints a line if it is time to.
void showProgress();

inline uintptr_t addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace ckpt::trace

#endif
