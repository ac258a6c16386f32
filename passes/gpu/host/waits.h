// Finds where device code counts on other threads running meanwhile, with no
// barrier to say so.
#ifndef CKPT_PASSES_GPU_HOST_WAITS_H
#define CKPT_PASSES_GPU_HOST_WAITS_H

#include "llvm/IR/Module.h"

namespace ckpt {

/// Has a thread let the others run at each such place.
void addImplicitWaits(llvm::Module &Device);

} // namespace ckpt

#endif
