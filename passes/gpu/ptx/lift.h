// Rewrites a GPU's own operations as ordinary LLVM IR, so that the analyses and
// the host executor need no rules of their own for them. The code that runs on
// a GPU is never rewritten.
#ifndef CKPT_PASSES_GPU_PTX_LIFT_H
#define CKPT_PASSES_GPU_PTX_LIFT_H

#include "llvm/IR/Module.h"

namespace ckpt::ptx {

/// The prefix of the functions that lifted code calls. They write only shared
/// memory. `__ptx_tex` reads a texture, and `__ptx_surface` returns the address
/// of a surface's element.
constexpr llvm::StringLiteral LibraryPrefix = "__ptx_";

/// Lifts inline PTX, and the atomics that have a scope in their name. A piece
/// of assembly that has anything unknown stays as it is.
void lift(llvm::Module &Device);

} // namespace ckpt::ptx

#endif
