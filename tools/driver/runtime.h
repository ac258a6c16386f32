// Links the runtime, which a process must have exactly one of.
#ifndef CKPT_TOOLS_DRIVER_RUNTIME_H
#define CKPT_TOOLS_DRIVER_RUNTIME_H

#include "job.h"

namespace ckpt::driver {

/// Returns the folder under \p prefix that has the runtime for the target of
/// \p job, if there is one.
std::optional<std::filesystem::path>
runtimeFolder(const Job &job, const std::filesystem::path &prefix);

/// Returns the arguments that link the runtime in \p lib, and that go before
/// the user's. libckpt.a must follow those.
Arguments runtimeArguments(const Job &job, const std::filesystem::path &lib,
                           bool isClosed);

} // namespace ckpt::driver

#endif
