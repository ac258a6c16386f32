#include "registry.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

namespace ckpt::gpu::detail {
namespace {

struct Registry {
  std::mutex mutex;
  /// Each file that instantiates a template describes it.
  std::unordered_multimap<const void *, const abi::Kernel *> kernels;
};

/// Never destroyed: objects are unloaded after static destructors have run.
Registry &registry() {
  static auto *instance = new Registry;
  return *instance;
}

} // namespace

const abi::Kernel *findKernel(const void *handle) {
  std::lock_guard lock(registry().mutex);
  const abi::Kernel *found = nullptr;
  for (auto [at, end] = registry().kernels.equal_range(handle); at != end; ++at)
    if (!found || at->second->planned)
      found = at->second;
  return found;
}

} // namespace ckpt::gpu::detail

using namespace ckpt::gpu;

void __ckpt_gpu_add_kernel(const abi::Kernel *kernel) {
  if (kernel->version != abi::KernelVersion) {
    std::fprintf(stderr,
                 "ckpt: kernel '%s' is described in version %" PRIu64
                 ", but this libckpt_gpu reads only %" PRIu64
                 "; rebuild its file with this ckpt\n",
                 kernel->name, kernel->version, abi::KernelVersion);
    std::abort();
  }
  std::lock_guard lock(detail::registry().mutex);
  detail::registry().kernels.emplace(kernel->handle, kernel);
}

void __ckpt_gpu_remove_kernel(const abi::Kernel *kernel) {
  std::lock_guard lock(detail::registry().mutex);
  auto &kernels = detail::registry().kernels;
  for (auto [at, end] = kernels.equal_range(kernel->handle); at != end; ++at)
    if (at->second == kernel) {
      kernels.erase(at);
      return;
    }
}
