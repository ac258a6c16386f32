// Each executable and library has its own copy of the guard, which uses that
// image's CUDA runtime. The copies share this state, through symbols that the
// dynamic linker binds to one definition.
#ifndef CKPT_GPU_GUARD_SHARED_H
#define CKPT_GPU_GUARD_SHARED_H

#include "../abi.h"

#include <ckpt/gpu.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace ckpt::gpu::detail {

enum Counter { Executions, Rollbacks, Corrected, BackupBytes, CounterCount };

/// The unit that the latest faults have named, and how many have.
struct Streak {
  int unit = -1;
  unsigned length = 0;
};

struct Suspects {
  Streak lane, multiprocessor;
  bool wasReported = false;
};

struct Shared {
  std::atomic<size_t> counters[CounterCount] = {};
  /// This protects the rest.
  std::mutex mutex;
  std::shared_ptr<FaultCallback> onFault = std::make_shared<FaultCallback>();
  std::shared_ptr<FailureHandler> onFailure =
      std::make_shared<FailureHandler>();
  std::map<int, Suspects> suspects; ///< By device.
};

} // namespace ckpt::gpu::detail

#pragma GCC visibility push(default)
extern "C" {
/// Never destroyed: CUDA's threads may outlive static destructors.
ckpt::gpu::detail::Shared *__ckpt_gpu_shared();
/// How many bodies of guards this thread is in.
extern __thread unsigned __ckpt_gpu_bodies;
/// Compiled objects define this too.
extern __thread ckpt::gpu::abi::Request *__ckpt_gpu_pending;
}
#pragma GCC visibility pop

#endif
