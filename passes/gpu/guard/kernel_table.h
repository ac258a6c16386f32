// Joins the host's kernel stubs and variable shadows to their device side.
#ifndef CKPT_PASSES_GPU_GUARD_KERNEL_TABLE_H
#define CKPT_PASSES_GPU_GUARD_KERNEL_TABLE_H

#include "gpu/analysis/device_module.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/kernel_writes.h"
#include "gpu/log/kernel_log.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InstrTypes.h"

namespace ckpt {

/// The host function that Clang calls for `kernel<<<...>>>(...)`.
struct Stub {
  llvm::Function *Host;
  /// The stub's calls of __cudaPopCallConfiguration and cudaLaunchKernel.
  llvm::CallBase *Configuration, *Launch;
  KernelWrites Writes;
  KernelFootprint Footprint;
  KernelLog Log;

  /// The array of pointers to the kernel's arguments.
  llvm::Value *arguments() const {
    return Launch->getArgOperand(Launch->arg_size() - 3);
  }

  std::string kernelName() const;

  /// Whether `Footprint` has all that the kernel does through its arguments.
  bool hasFootprint() const { return Footprint.isUsable(Writes); }
};

/// Whether \p Name is that of cudaLaunchKernel or one of its like.
bool isLaunchFunction(llvm::StringRef Name);
/// Whether \p Call calls such a function, or the template that wraps it.
bool isLaunchByCall(const llvm::CallBase &Call);

class KernelTable {
public:
  explicit KernelTable(llvm::Module &Host);

  llvm::ArrayRef<Stub> stubs() const { return Stubs; }
  /// Returns null if \p Callee is not the stub of a kernel that this file
  /// defines.
  const Stub *findStub(const llvm::Value *Callee) const;
  /// Returns the kernel that \p Launch launches, if it names one of this file.
  const Stub *findLaunched(const llvm::CallBase &Launch) const;

  /// Returns the host's shadow of a __device__ variable, or null if it has
  /// none.
  llvm::GlobalVariable *shadowOf(const llvm::GlobalVariable &Variable) const {
    return Shadows.lookup(Variable.getName());
  }
  /// Returns the shadow that \p Address points into, or null.
  llvm::GlobalVariable *findShadow(const llvm::Value *Address) const;

private:
  void planLog(Stub &S, const Registration &R,
               llvm::ArrayRef<std::unique_ptr<llvm::Module>> Unlifted) const;

  std::vector<std::unique_ptr<llvm::Module>> Devices;
  llvm::SmallVector<Stub, 0> Stubs;
  llvm::StringMap<llvm::GlobalVariable *> Shadows;
};

} // namespace ckpt

#endif
