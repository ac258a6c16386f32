// Turns the driver's arguments into Clang's.
#ifndef CKPT_TOOLS_DRIVER_COMMAND_H
#define CKPT_TOOLS_DRIVER_COMMAND_H

#include <filesystem>
#include <string>
#include <vector>

namespace ckpt::driver {

using Arguments = std::vector<std::string>;

/// Returns \p user without its --ckpt- options, and with the plugin, headers
/// and runtime that are under \p prefix. Throws std::runtime_error on an option
/// that is not valid.
Arguments clangArguments(const Arguments &user,
                         const std::filesystem::path &prefix);

} // namespace ckpt::driver

#endif
