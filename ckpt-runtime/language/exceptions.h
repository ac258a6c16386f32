// Lets an exception outlive the rollback of the region that threw it.
#ifndef CKPT_RUNTIME_LANGUAGE_EXCEPTIONS_H
#define CKPT_RUNTIME_LANGUAGE_EXCEPTIONS_H

#include <cstdint>

namespace ckpt::rt {

/// Exempts each living exception that the innermost region made from its coming
/// rollback, with the new blocks that the exception points to. \p liveStack is
/// the lowest address of the frames that outlast the rollback.
void rescueExceptions(uintptr_t liveStack);

} // namespace ckpt::rt

#endif
