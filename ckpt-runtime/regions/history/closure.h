// A lambda is built before its step and dies after it, so no undo brings back
// what it has captured.
#ifndef CKPT_RUNTIME_REGIONS_HISTORY_CLOSURE_H
#define CKPT_RUNTIME_REGIONS_HISTORY_CLOSURE_H

#include "regions/history/step.h"

namespace ckpt::rt {

/// Calls destroy(closure), and aborts if that frees memory which an undo of
/// \p step would write. It warns if that only writes such memory.
void endClosure(const Step &step, void (*destroy)(void *), void *closure);

} // namespace ckpt::rt

#endif
