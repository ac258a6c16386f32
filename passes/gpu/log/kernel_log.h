// What the host side of a file knows of a kernel's logging clone.
#ifndef CKPT_PASSES_GPU_LOG_KERNEL_LOG_H
#define CKPT_PASSES_GPU_LOG_KERNEL_LOG_H

#include "gpu/analysis/device_module.h"
#include "gpu/analysis/footprint.h"

namespace ckpt {

struct KernelLog {
  /// Why the kernel is guarded by copies, as words that follow "because it".
  /// This is empty if it has a clone.
  std::string Obstacle;
  /// The host's name for the clone.
  llvm::Constant *Handle = nullptr;
  uint64_t Traits = 0;
  uint64_t NarrowestPiece = UINT64_MAX;
  std::vector<gpu::abi::Store> Stores;
  std::vector<gpu::abi::Hazard> Hazards, Races;

  /// Adds the kernel as it is compiled for one architecture. Its inline PTX
  /// must not be lifted, since the device side's is not. The counters of its
  /// loops go into \p Footprint.
  void add(llvm::Function &Kernel, KernelFootprint &Footprint);

  /// Registers the clone of the kernel that \p Plain registers.
  void registerClone(const Registration &Plain);

  /// Whether the kernel reads, after a store, through the pointer of that
  /// store.
  bool mayReadOwnWrites() const;
};

} // namespace ckpt

#endif
