// The state of a trace. docs/critical-elements.md says what is traced and why.
#ifndef CKPT_RUNTIME_TRACE_TRACER_H
#define CKPT_RUNTIME_TRACE_TRACER_H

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

/// Null on any thread but the first, and whenever nothing is being traced.
extern __thread Tracer *tracer __attribute__((tls_model("initial-exec")));

/// Does nothing the second time.
void start();

/// Has the mask keep everything. Any thread or signal handler may call it.
void giveUp(const char *reason);
/// Says that analysed code runs while `tracer` is null.
void noteUntracedCall();

/// Prints a line if it is time to.
void showProgress();

inline uintptr_t addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace ckpt::trace

#endif
