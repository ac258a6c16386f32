// Tells the runtime of fault injection, where it is linked, what guards do.
#ifndef CKPT_GPU_GUARD_OBSERVER_H
#define CKPT_GPU_GUARD_OBSERVER_H

#include <cstdint>

namespace ckpt::gpu::detail {
enum class GuardEvent {
  begin,
  end,
  dissent,
  failure,
  /// The executions from here on are not the program's own work, or are again.
  repeat,
  own,
  /// These enclose work that later guards will not need to do.
  beginSetUp,
  endSetUp
};
enum class TimingGuard : uint32_t { none, dmr, tmr };
} // namespace ckpt::gpu::detail

extern "C" [[gnu::weak]] void
__ckpt_gpu_observe(ckpt::gpu::detail::GuardEvent event);

/// Returns a TimingGuard: the guard, if any, under which `ckpt inject` wants to
/// time this launch of a kernel that no plan names.
extern "C" [[gnu::weak]] uint32_t __ckpt_inject_rehearsal(const void *kernel);

namespace ckpt::gpu::detail {

inline TimingGuard timingGuardFor(const void *kernel) {
  return __ckpt_inject_rehearsal ? TimingGuard(__ckpt_inject_rehearsal(kernel))
                                 : TimingGuard::none;
}

inline void observe(GuardEvent event) {
  if (__ckpt_gpu_observe)
    __ckpt_gpu_observe(event);
}

template <GuardEvent Begin, GuardEvent End> struct Observed {
  Observed() { observe(Begin); }
  Observed(const Observed &) = delete;
  ~Observed() { observe(End); }
};

/// Lives for as long as a guard works on the calling thread.
using ObservedGuard = Observed<GuardEvent::begin, GuardEvent::end>;
using ObservedSetUp = Observed<GuardEvent::beginSetUp, GuardEvent::endSetUp>;

} // namespace ckpt::gpu::detail

#endif
