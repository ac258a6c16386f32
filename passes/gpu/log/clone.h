// Gives kernels their logging clones. See gpu-ckpt/guard/log/abi.h.
#ifndef CKPT_PASSES_GPU_LOG_CLONE_H
#define CKPT_PASSES_GPU_LOG_CLONE_H

#include "llvm/IR/Module.h"

namespace ckpt {

constexpr llvm::StringLiteral LogCloneSuffix = "__ckpt_log";

/// Returns why the kernels of \p Device get no clones, as words that follow
/// "because it", or nothing if they do. Both sides of a file must agree on
/// this.
llvm::StringRef whyNoLogClones(const llvm::Module &Device);

/// The kernels themselves keep their meaning. One that cannot be logged gets a
/// clone that only traps, since the host side may have registered it.
void addLogClones(llvm::Module &Device);

} // namespace ckpt

#endif
