// The passes for CUDA files. Clang compiles the two sides of such a file apart,
// so the driver first compiles the device side to IR, and the passes on the
// host side read that: see analysis/device_module.h.
#ifndef CKPT_PASSES_GPU_PASSES_H
#define CKPT_PASSES_GPU_PASSES_H

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/uniformity.h"
#include "gpu/ptx/lift.h"
#include "support/required_pass.h"

namespace ckpt {

/// Has each launch under `#pragma redundant`, or in a plan, go through a guard.
struct RedundantPass : RequiredPass<RedundantPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Rewrites the inline PTX of device code as IR. The other passes do that to
/// their own copy of it, so this is only for looking at the result.
struct LiftPtxPass : RequiredPass<LiftPtxPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    ptx::lift(M);
    return llvm::PreservedAnalyses::none();
  }
};

/// Links the kernels of a CUDA file into its host side, to run on the CPU.
struct HostExecutorPass : RequiredPass<HostExecutorPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Speeds up the masked accesses of kernels that the host has vectorised.
struct HostUnmaskPass : llvm::PassInfoMixin<HostUnmaskPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &);
};

/// On the device side, gives each kernel a clone that logs its stores.
struct LogClonesPass : RequiredPass<LogClonesPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// On the device side, gives each kernel a copy that can suffer a fault.
struct InjectFaultsPass : RequiredPass<InjectFaultsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// On the host side, registers those copies with CUDA and with the injector.
struct RegisterInjectablePass : RequiredPass<RegisterInjectablePass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Reports the uniform branches and strided accesses of a file's kernels.
struct UniformityRemarksPass : RequiredPass<UniformityRemarksPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Prints what the uniformity analysis finds in a function of the device side.
struct UniformityPrinterPass : RequiredPass<UniformityPrinterPass> {
  /// Unless \p AnyShape is set, blockDim.x is taken to be a multiple of 32.
  explicit UniformityPrinterPass(bool AnyShape) : AnyShape(AnyShape) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &);
  bool AnyShape;
};

/// Prints which arguments and variables a kernel reads and writes.
struct KernelWritesPrinterPass : RequiredPass<KernelWritesPrinterPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

/// Prints the formula for each access of a kernel through an argument.
struct FootprintPrinterPass : RequiredPass<FootprintPrinterPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

} // namespace ckpt

#endif
