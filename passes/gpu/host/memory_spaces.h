// Gives a GPU's kinds of memory their places on the host.
#ifndef CKPT_PASSES_GPU_HOST_MEMORY_SPACES_H
#define CKPT_PASSES_GPU_HOST_MEMORY_SPACES_H

#include "llvm/IR/Module.h"

namespace ckpt {

/// Address spaces stay as they are: the host treats them all as its one. Shared
/// memory becomes thread-local, since a worker runs one block at a time.
void lowerMemorySpaces(llvm::Module &Device);

/// Makes atomics on shared memory plain, since one core runs a whole block.
void unlockSharedAtomics(llvm::Module &Device);

} // namespace ckpt

#endif
