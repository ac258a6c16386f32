// The device side of a CUDA file, for the passes that work on its host side.
// The driver compiles it first, and names it with -ckpt-device-ir.
#ifndef CKPT_PASSES_GPU_ANALYSIS_DEVICE_MODULE_H
#define CKPT_PASSES_GPU_ANALYSIS_DEVICE_MODULE_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace ckpt {

/// Reads the device side of \p Host: one module for each GPU architecture, or
/// none if the driver gave none. Each is optimised IR with debug information,
/// in which inline PTX is lifted and libdevice's functions are only declared.
std::vector<std::unique_ptr<llvm::Module>>
loadDeviceModules(const llvm::Module &Host, bool LiftsPtx = true);

/// Returns the kernels that \p Device defines.
llvm::SmallVector<llvm::Function *> kernelsIn(llvm::Module &Device);

/// Returns the type of the value that a launch gives for \p Parameter.
llvm::Type *passedType(const llvm::Argument &Parameter);

/// Links in what \p Device needs of the NVPTX bitcode at \p Path. Returns false
/// after reporting an error.
bool linkDeviceSupport(llvm::Module &Device, llvm::StringRef Path);

/// Whether this is a build with -fgpu-rdc.
bool isCompiledSeparately();

/// A call by which the host side tells the CUDA runtime of a device symbol.
struct Registration {
  llvm::CallBase *Call;
  /// The host's name for the symbol: a kernel's stub, or the host variable that
  /// Clang emits for a __device__ variable, which is called its shadow.
  llvm::Constant *Handle;
  llvm::StringRef DeviceName;
  bool IsKernel;
};

llvm::SmallVector<Registration> findRegistrations(llvm::Module &Host);

/// Also registers the kernel whose name is that of \p Plain with \p Suffix, and
/// returns its handle.
llvm::Constant *registerVariant(const Registration &Plain,
                                llvm::StringRef Suffix);

/// Declares a function of which each executable and library has its own copy.
llvm::FunctionCallee declareInImage(llvm::Module &Host, llvm::StringRef Name,
                                    llvm::FunctionType *Type);

/// Returns the mangled name of \p Symbol, without the suffix that -fgpu-rdc
/// gives a `static` one.
llvm::StringRef portableName(const llvm::GlobalValue &Symbol);

/// Returns the name of \p Symbol as the source has it, with no return type or
/// parameters.
std::string sourceName(const llvm::GlobalValue &Symbol);

/// Returns " (file:line)" for the outermost source location of \p I, or an
/// empty string if it has none.
std::string describePlace(const llvm::Instruction &I);

} // namespace ckpt

#endif
