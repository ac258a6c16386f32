// Decides whether a program is closed: whether no code but its own can run a
// region in it, or use its runtime. The linker may then drop the instrumented
// clones and the parts of the runtime that its regions do not reach. See
// ckpt-runtime/regions/image/closed_program.cpp.
#ifndef CKPT_TOOLS_DRIVER_CLOSED_H
#define CKPT_TOOLS_DRIVER_CLOSED_H

#include "job.h"

namespace ckpt::driver {

/// Whether \p job links a closed program, and asks for unused code to be
/// dropped. If the answer is wrongly yes, the program stops with a message.
bool prunesClosedProgram(const Job &job);

} // namespace ckpt::driver

#endif
