// Fault injection, for the passes that must know of it.
#ifndef CKPT_PASSES_INJECT_INJECT_H
#define CKPT_PASSES_INJECT_INJECT_H

namespace ckpt {

/// Whether this is a build with --ckpt-inject.
bool injectsFaults();

} // namespace ckpt

#endif
