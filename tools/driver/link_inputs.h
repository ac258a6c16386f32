// The files that a link may read.
#ifndef CKPT_TOOLS_DRIVER_LINK_INPUTS_H
#define CKPT_TOOLS_DRIVER_LINK_INPUTS_H

#include "job.h"

namespace ckpt::driver {

/// Returns the sources, objects and libraries that \p job may link, other than
/// the system's.
std::vector<std::filesystem::path> ownInputs(const Job &job);

bool isSharedLibrary(const std::filesystem::path &path);

/// Whether the file holds any of \p names. A search of its bytes works for
/// sources, objects, bitcode and archives alike.
bool mentions(const std::filesystem::path &path,
              std::initializer_list<std::string_view> names);

} // namespace ckpt::driver

#endif
