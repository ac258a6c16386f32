// A compiler cache such as ccache learns what an object depends on from the
// preprocessed text. It hashes that, and the files that its line markers name.
// Tables of effects and plans change the object too, so they get markers.
#ifndef CKPT_TOOLS_DRIVER_CACHE_KEYS_H
#define CKPT_TOOLS_DRIVER_CACHE_KEYS_H

#include "arguments.h"

namespace ckpt::driver {

/// Returns line markers with the names and the hashes of the files that the
/// --ckpt- options in \p user name.
std::string cacheKeys(const Arguments &user);

/// Appends \p keys to the file \p output, which may be "-".
void appendKeys(const std::string &keys, const std::string &output);

} // namespace ckpt::driver

#endif
