// What a kernel writes that outlives the launch.
#ifndef CKPT_PASSES_GPU_ANALYSIS_KERNEL_WRITES_H
#define CKPT_PASSES_GPU_ANALYSIS_KERNEL_WRITES_H

#include "gpu-ckpt/abi.h"
#include "gpu/analysis/variation.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

#include <map>

namespace ckpt {

/// A summary of the writes to one output.
struct Written {
  const llvm::Instruction *First = nullptr;
  uint64_t ElementSize = 0;
  gpu::abi::Element Element = gpu::abi::Element::Bits;
  bool HasMixedFloats = false;

  /// Returns whether the output is written at all.
  explicit operator bool() const { return First; }

  /// An output that is written as several types is compared as bits, in parts
  /// that divide each of them.
  void add(const Written &Other);

  /// Returns a type such as "float", or a size such as "32 bits".
  std::string elementName() const;
};

/// A slot is a pointer that the kernel is given: an argument, or a field of a
/// struct argument. Its position is the argument's number and a byte offset.
using SlotPosition = std::pair<unsigned, unsigned>;

/// An instruction's use of a pointer that may come from a slot.
struct SlotAccess {
  const llvm::Instruction *At;
  const llvm::Value *Pointer;
  SlotPosition Slot;
  bool IsWrite;
};

struct KernelWrites {
  const llvm::Function *Kernel = nullptr;
  /// Each slot that the kernel uses, and how it writes through that.
  std::map<SlotPosition, Written> Slots;
  llvm::MapVector<const llvm::GlobalVariable *, Written> Variables;
  llvm::SetVector<const llvm::GlobalVariable *> ReadVariables;

  /// This and `ReadsUnseen` describe `Kernel` alone: add() does not merge them.
  std::vector<SlotAccess> Accesses;
  /// Whether the kernel may read global memory that it reaches through neither
  /// a slot nor a variable.
  bool ReadsUnseen = false;

  /// The first instruction whose writes could not be followed, and what it
  /// does, as in "calls through a pointer".
  const llvm::Instruction *Opaque = nullptr;
  std::string Obstacle;

  /// Whether replicas may run on copies of the outputs. See abi::Kernel.
  bool CanRedirect = true;
  /// Whether it calls printf or may fail an assertion.
  bool Prints = false;
  Variation Varies;

  /// Returns how each slot and variable that is written is written.
  llvm::SmallVector<Written> outputs() const;

  /// Returns the tolerance under which a guard that the user did not write can
  /// accept the kernel's results, or nothing if no tolerance will do.
  std::optional<double> neededTolerance() const;

  /// Merges in what the same kernel writes on another GPU architecture.
  void add(const KernelWrites &Other);

  /// Returns the parameter's name, with the offset if it is a struct.
  std::string nameOf(SlotPosition Slot) const;
};

KernelWrites findKernelWrites(const llvm::Function &Kernel);

/// The result also describes the kernel's callees, so a pass that changes one
/// of those must invalidate it.
struct KernelWritesAnalysis : llvm::AnalysisInfoMixin<KernelWritesAnalysis> {
  using Result = KernelWrites;
  Result run(llvm::Function &F, llvm::FunctionAnalysisManager &) {
    return findKernelWrites(F);
  }
  static inline llvm::AnalysisKey Key;
};

} // namespace ckpt

#endif
