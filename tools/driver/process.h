// Runs other programs. The first word of a command is the program's path.
#ifndef CKPT_TOOLS_DRIVER_PROCESS_H
#define CKPT_TOOLS_DRIVER_PROCESS_H

#include "arguments.h"

namespace ckpt::driver {

/// Returns the exit status, as a shell gives it.
int run(Arguments command);

/// Returns what \p command writes to standard output and standard error.
std::string outputOf(Arguments command);

/// Replaces this process.
[[noreturn]] void become(Arguments command);

} // namespace ckpt::driver

#endif
