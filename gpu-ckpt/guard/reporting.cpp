#include "reporting.h"

#include "observer.h"
#include "shared.h"
#include "suspects.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace ckpt::gpu {
namespace {

template <class Function>
Function exchange(std::shared_ptr<Function> &hook, Function replacement) {
  auto next = std::make_shared<Function>(std::move(replacement));
  std::lock_guard lock(__ckpt_gpu_shared()->mutex);
  hook.swap(next);
  return *next;
}

/// Returns whether there was a function to call. It is called outside the lock,
/// so it may run guards or replace itself.
template <class Function, class Argument>
bool callHook(const std::shared_ptr<Function> &hook, const Argument &argument) {
  std::unique_lock lock(__ckpt_gpu_shared()->mutex);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may change.
  std::shared_ptr<Function> current = hook;
  lock.unlock();
  if (*current)
    (*current)(argument);
  return bool(*current);
}

} // namespace

FaultCallback set_fault_callback(FaultCallback callback) {
  return gpu::exchange(__ckpt_gpu_shared()->onFault, std::move(callback));
}

FailureHandler set_failure_handler(FailureHandler handler) {
  return gpu::exchange(__ckpt_gpu_shared()->onFailure, std::move(handler));
}

void detail::giveVerdict(Report &report, bool hasMajority) {
  report.ok = hasMajority;
  report.status = hasMajority ? Status::ok : Status::no_majority;
  if (!hasMajority)
    observe(GuardEvent::failure);
  if (!hasMajority)
    report.message =
        "no majority in " + std::to_string(report.rollbacks) +
        (report.rollbacks == 1 ? " vote" : " votes") +
        ", so the outputs were rolled back; the kernel may be "
        "non-deterministic (a data race, or floating-point atomics, which "
        "need a tolerance), or the device may be faulty";
}

void detail::announceFault(const char *name, int device, const Tally &tally) {
  if (!tally.outvoted && !tally.undecided)
    return;
  observe(GuardEvent::dissent);
  Fault fault = {name ? name : "", tally.outvoted, tally.undecided, nullptr,
                 device};
  if (tally.notAddress)
    fault.address = reinterpret_cast<const void *>(~tally.notAddress);
  nameSuspects(fault, tally.blame);
  if (!callHook(__ckpt_gpu_shared()->onFault, fault) && fault.persistent)
    warnOfPersistent(fault);
}

void detail::announceFailure(const Failure &failure) {
  if (callHook(__ckpt_gpu_shared()->onFailure, failure))
    return;
  std::fprintf(stderr, "ckpt: %s:%u: kernel '%s' failed: %s\n", failure.file,
               failure.line, failure.kernel, failure.report.message.c_str());
  std::abort();
}

} // namespace ckpt::gpu
