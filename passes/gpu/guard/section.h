// An item of "in" or "out" in a plan, which names a kernel's parameters:
//
//   item    := name ["[" [sum] ":" sum "]"]
//   sum     := product (("+" | "-") product)*
//   product := factor (("*" | "/") factor)*
//   factor  := number | name | "(" sum ")"
//
// A name is a parameter, a part of one such as `view.data`, or a dimension of
// the launch such as `gridDim.x`.
#ifndef CKPT_PASSES_GPU_GUARD_SECTION_H
#define CKPT_PASSES_GPU_GUARD_SECTION_H

#include "gpu-ckpt/abi.h"

#include "llvm/IR/IRBuilder.h"

namespace ckpt {

struct Section {
  llvm::Value *Pointer;
  /// The size of what the pointer points to, and its floating-point type.
  uint64_t Stride;
  gpu::abi::Element Element;
  /// `Count` is null if the item stands for the whole allocation.
  llvm::Value *First, *Count;
};

/// Emits code that computes the item \p Text from the abi::Launch at \p Launch.
llvm::Expected<Section> emitSection(llvm::IRBuilderBase &B,
                                    llvm::StringRef Text,
                                    const llvm::Function &Kernel,
                                    llvm::Value *Launch);

} // namespace ckpt

#endif
