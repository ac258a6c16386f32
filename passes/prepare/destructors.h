// Finds the code that ends the life of an object.
#ifndef CKPT_PASSES_PREPARE_DESTRUCTORS_H
#define CKPT_PASSES_PREPARE_DESTRUCTORS_H

#include "llvm/IR/InstrTypes.h"

namespace ckpt {

/// The calls that run the destructor of \p Variable, or of an element of it, or
/// that arrange for it to run at exit.
llvm::SmallVector<llvm::CallBase *, 2> destructorCalls(llvm::Value &Variable);

/// The calls that the `cleanup` attribute makes for \p Variable.
llvm::SmallVector<llvm::CallBase *, 2> cleanupCalls(llvm::Value &Variable);

} // namespace ckpt

#endif
