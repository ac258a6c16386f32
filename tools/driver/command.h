// Turns the driver's arguments into Clang's.
#ifndef CKPT_TOOLS_DRIVER_COMMAND_H
#define CKPT_TOOLS_DRIVER_COMMAND_H

#include "job.h"
#include "scratch.h"

namespace ckpt::driver {

/// Returns the arguments of each run of Clang. The last is \p user without its
/// --ckpt- options, and with the plugin, headers and runtime that are under
/// \p prefix. Throws std::runtime_error on an option that is not valid.
std::vector<Arguments> clangCommands(const Arguments &user, const Job &job,
                                     const std::filesystem::path &prefix,
                                     Scratch &scratch);

} // namespace ckpt::driver

#endif
