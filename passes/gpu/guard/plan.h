// The file that -ckpt-plan names: the kernels to guard at every launch.
#ifndef CKPT_PASSES_GPU_GUARD_PLAN_H
#define CKPT_PASSES_GPU_GUARD_PLAN_H

#include "llvm/IR/Module.h"

namespace ckpt {

struct PlanEntry {
  std::string Name, Symbol, File;
  bool IsTmr = false;
  double Tolerance = 0, Sample = 1;
  /// The items of "in" and "out". See section.h.
  std::vector<std::string> Ins, Outs;
  /// Whether the guard is only for `ckpt inject` to time. See abi::Kernel.
  bool IsTimingOnly = false;

  /// Whether it stands for each kernel that no other entry names.
  bool isWildcard() const { return Name == "*"; }

  /// Returns those of \p Kernels, all from one file, that this entry names.
  llvm::SmallVector<const llvm::Function *>
  select(llvm::ArrayRef<const llvm::Function *> Kernels) const;
};

/// Reads the plan. Returns no entries if there is none, or after reporting an
/// error.
std::vector<PlanEntry> readPlan(llvm::LLVMContext &Context);

/// Warns "the plan 'FILE' ", followed by \p Problem.
void warnOfPlan(llvm::LLVMContext &Context, const llvm::Twine &Problem);

} // namespace ckpt

#endif
