// The support for libraries that ckpt did not compile. See abi::Library.
#ifndef CKPT_RUNTIME_IMAGE_LIBRARIES_H
#define CKPT_RUNTIME_IMAGE_LIBRARIES_H

namespace ckpt::rt {

/// Slow, and may take the loader's lock. Null if \p function has no twin.
void *findLibraryTwin(void *function);

void keepLibraryGlobals();

} // namespace ckpt::rt

#endif
