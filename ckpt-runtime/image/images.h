// The tables that executables and shared libraries register as they load.
#ifndef CKPT_RUNTIME_IMAGE_IMAGES_H
#define CKPT_RUNTIME_IMAGE_IMAGES_H

namespace ckpt::rt {

/// Exempts every CKPT_PRESERVE global from the coming rollback.
void keepPreservedGlobals();

/// Returns null if \p function has no twin.
void *findTwin(void *function);

/// Drops the answers that findTwin remembers.
void forgetTwins();

} // namespace ckpt::rt

#endif
