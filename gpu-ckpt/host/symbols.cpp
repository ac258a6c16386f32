#include "symbols.h"

#include "errors.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

namespace ckpt::host {
namespace {

struct Symbols {
  std::mutex mutex;
  std::unordered_map<const void *, LoadedKernel> kernels;
  std::unordered_map<const void *, void *> variables;
};

} // namespace

LoadedKernel *findKernel(const void *handle) {
  Symbols &symbols = forever<Symbols>();
  std::lock_guard lock(symbols.mutex);
  auto found = symbols.kernels.find(handle);
  return found == symbols.kernels.end() ? nullptr : &found->second;
}

std::optional<Allocation> findVariable(const void *handle) {
  Symbols &symbols = forever<Symbols>();
  std::lock_guard lock(symbols.mutex);
  auto found = symbols.variables.find(handle);
  return found == symbols.variables.end() ? std::nullopt
                                          : findAllocation(found->second);
}

} // namespace ckpt::host

using namespace ckpt::host;

extern "C" {

/// Objects of ckpt 0.2 call this, and describe a kernel in another way.
void __ckpt_host_register_kernel() {
  std::fputs("ckpt: a CUDA file was compiled by an older ckpt; rebuild it\n",
             stderr);
  std::abort();
}

void __ckpt_host_add_kernel(const void *handle, const Kernel *kernel) {
  Symbols &symbols = forever<Symbols>();
  std::lock_guard lock(symbols.mutex);
  LoadedKernel &loaded = symbols.kernels[handle];
  loaded.code = kernel;
  loaded.maxDynamicShared =
      DefaultSharedBytes -
      std::min<size_t>(kernel->staticSharedBytes, DefaultSharedBytes);
}

void __ckpt_host_register_variable(const void *handle, void *address,
                                   size_t size) {
  Symbols &symbols = forever<Symbols>();
  std::lock_guard lock(symbols.mutex);
  symbols.variables[handle] = address;
  enlist({static_cast<char *>(address), size, cudaMemoryTypeDevice,
          Allocation::Borrowed});
}

// Clang calls these around the registrations. There is no binary to load.
void **__cudaRegisterFatBinary(void *binary) {
  return static_cast<void **>(binary);
}
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
}
