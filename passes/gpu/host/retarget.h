// Makes a module of device IR into one that the host's back end can compile.
#ifndef CKPT_PASSES_GPU_HOST_RETARGET_H
#define CKPT_PASSES_GPU_HOST_RETARGET_H

#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace ckpt {

/// NVPTX's number for __shared__ memory.
constexpr unsigned SharedAddressSpace = llvm::NVPTXAS::ADDRESS_SPACE_SHARED;

/// The functions of the device library have this before their names.
constexpr llvm::StringLiteral ReplacementPrefix = "__ckpt_device_";

/// Under -fgpu-rdc, device code links with that of other files by its names
/// with this prefix, since the host side may use the same names.
constexpr llvm::StringLiteral DevicePrefix = "ckpt.device.";

/// \p Library has replacements for what a GPU provides, and they are inlined.
/// Code that \p Roots cannot reach is dropped. Returns false after reporting
/// what is not supported.
bool retargetToHost(llvm::Module &Device,
                    llvm::ArrayRef<llvm::GlobalValue *> Roots,
                    std::unique_ptr<llvm::Module> Library,
                    const llvm::Module &Host);

} // namespace ckpt

#endif
