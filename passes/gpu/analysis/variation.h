// Whether two fault-free executions of a kernel may write different results.
#ifndef CKPT_PASSES_GPU_ANALYSIS_VARIATION_H
#define CKPT_PASSES_GPU_ANALYSIS_VARIATION_H

#include "llvm/IR/Instruction.h"

namespace ckpt {

class PointerOrigins;

struct Variation {
  /// Each kind is worse than the one before.
  enum KindType {
    None,
    /// Floating-point sums are made in the order in which atomics arrive. A
    /// tolerance allows for that.
    Rounding,
    /// No tolerance can allow for the difference.
    Arbitrary
  };

  KindType Kind = None;
  const llvm::Instruction *At = nullptr;
  /// What the instruction does, as words that follow "because it".
  llvm::StringRef Cause;

  void add(const Variation &Other) {
    if (Other.Kind > Kind)
      *this = Other;
  }
};

/// This finds the common causes, for warnings. It does not look for data races.
Variation findVariation(const PointerOrigins &Pointers);

} // namespace ckpt

#endif
