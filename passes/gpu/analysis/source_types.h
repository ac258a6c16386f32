// The types that the source gives a kernel's parameters, which its IR lacks.
// They come from debug information. Each function takes and may return null,
// for a type that is not known.
#ifndef CKPT_PASSES_GPU_ANALYSIS_SOURCE_TYPES_H
#define CKPT_PASSES_GPU_ANALYSIS_SOURCE_TYPES_H

#include "gpu-ckpt/abi.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace ckpt {

/// A parameter of a kernel, or a part of one.
struct Field {
  unsigned Argument;
  uint64_t Offset;
  const llvm::DIType *Type;
};

/// Looks up a name such as "n", "view.data" or "rows[2]".
std::optional<Field> findField(const llvm::Function &Kernel,
                               llvm::StringRef Path);

/// Returns the type of the pointer or number at \p Offset in \p Parameter.
const llvm::DIType *typeAt(const llvm::Argument &Parameter, uint64_t Offset);

const llvm::DIType *typeOf(const llvm::GlobalVariable &Variable);

bool isPointer(const llvm::DIType *T);
const llvm::DIType *pointeeOf(const llvm::DIType *Pointer);

/// Returns the floating-point type of which all of \p T consists, or Bits.
gpu::abi::Element elementOf(const llvm::DIType *T);

} // namespace ckpt

#endif
