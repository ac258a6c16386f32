// An argument `@FILE` stands for the arguments in that file.
#ifndef CKPT_TOOLS_DRIVER_RESPONSE_FILES_H
#define CKPT_TOOLS_DRIVER_RESPONSE_FILES_H

#include "arguments.h"

namespace ckpt::driver {

/// Splits \p text at white space, except where that is quoted or escaped.
Arguments splitIntoWords(std::istream &text);

/// Expands each `@FILE` as Clang does. A file that cannot be read is left for
/// Clang to report.
Arguments expandResponseFiles(const Arguments &arguments);

/// Expands only those that hold a `--ckpt-` option, which Clang must not see,
/// and pipes, which can be read only once. The others may be too long for a
/// command line.
Arguments exposeOwnOptions(const Arguments &arguments);

} // namespace ckpt::driver

#endif
