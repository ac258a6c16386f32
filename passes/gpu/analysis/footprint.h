// A kernel's footprint: the bytes that it reads and writes through its pointer
// arguments, as formulas in the arguments and dimensions of a launch.
#ifndef CKPT_PASSES_GPU_ANALYSIS_FOOTPRINT_H
#define CKPT_PASSES_GPU_ANALYSIS_FOOTPRINT_H

#include "gpu/analysis/formulas.h"
#include "gpu/analysis/kernel_writes.h"

namespace ckpt {

struct KernelFootprint {
  NodeTable Nodes;
  std::vector<gpu::abi::Access> Accesses;

  /// A write that has no useful formula. `Cause` completes a sentence that
  /// starts with "its address".
  struct Miss {
    const llvm::Instruction *Write;
    llvm::StringRef Cause;
  };
  std::map<SlotPosition, Miss> Misses;

  /// Adds the accesses of the kernel as it is compiled for one GPU
  /// architecture.
  void add(const KernelWrites &Writes);

  /// Returns whether `Accesses` has all that a kernel with these \p Writes does
  /// through its arguments. If not, the runtime must not be given them.
  bool isUsable(const KernelWrites &Writes) const {
    return !Writes.Opaque && !Nodes.hasOverflowed();
  }

private:
  bool IsFirst = true;
};

/// Returns a bound on how often one thread runs each of \p Stores, which are in
/// the body of \p Kernel. It has none if a loop around it is not counted.
/// The formulas go among the nodes of \p Footprint.
llvm::SmallVector<std::optional<gpu::abi::Store>>
boundRepeats(llvm::Function &Kernel, llvm::ArrayRef<llvm::Instruction *> Stores,
             KernelFootprint &Footprint);

/// Computes the footprint of a kernel on the one architecture of its module.
struct FootprintAnalysis : llvm::AnalysisInfoMixin<FootprintAnalysis> {
  using Result = KernelFootprint;
  Result run(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
  static inline llvm::AnalysisKey Key;
};

} // namespace ckpt

#endif
