// Copies of device functions that take one more argument.
#ifndef CKPT_PASSES_GPU_CLONING_H
#define CKPT_PASSES_GPU_CLONING_H

#include "llvm/IR/Module.h"

namespace ckpt {

/// Declares a function like \p F, with a pointer as an extra, last parameter.
llvm::Function *declareWithPointer(llvm::Function &F, const llvm::Twine &Name);

/// Returns an internal device function that has the body of \p F and that extra
/// parameter.
llvm::Function *cloneWithPointer(llvm::Function &F);

/// Makes that parameter of \p F a struct of \p Bytes, passed by value.
void passByValue(llvm::Function &F, uint64_t Bytes);

} // namespace ckpt

#endif
