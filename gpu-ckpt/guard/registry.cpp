#include "registry.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unordered_map>
#include <utility>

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

thread_local const abi::LaunchWithInputs *current;

} // namespace

const abi::Kernel *findKernel(const void *handle) {
  std::lock_guard lock(registry().mutex);
  const abi::Kernel *found = nullptr;
  for (auto [at, end] = registry().kernels.equal_range(handle); at != end; ++at)
    if (!found || at->second->planned)
      found = at->second;
  return found;
}

const abi::LaunchWithInputs *findInputs(const abi::Launch &launch) {
  return current && &current->launch == &launch ? current : nullptr;
}

} // namespace ckpt::gpu::detail

using namespace ckpt::gpu;

void __ckpt_gpu_add_kernel(const abi::Kernel *kernel) {
  if (kernel->version > abi::KernelVersion) {
    std::fprintf(stderr,
                 "ckpt: kernel '%s' is described in version %" PRIu64
                 ", but this libckpt_gpu reads only up to %" PRIu64
                 "; link with the ckpt that compiled it\n",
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

void __ckpt_gpu_launch_with_inputs(const abi::LaunchWithInputs *launch) {
  // A failure handler may throw, or make a guarded launch of its own.
  struct Scope {
    const abi::LaunchWithInputs *outer;
    ~Scope() { detail::current = outer; }
  } scope = {std::exchange(detail::current, launch)};
  __ckpt_gpu_launch(&launch->launch);
}
