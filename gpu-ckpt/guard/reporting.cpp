#include "reporting.h"

#include "observer.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace ckpt::gpu {
namespace {

/// The one user function of a type. It is called outside the lock, so it may
/// run guards or replace itself.
template <class Function> class Hook {
public:
  /// Never destroyed: CUDA's threads may outlive static destructors.
  static Hook &instance() {
    static auto *hook = new Hook;
    return *hook;
  }

  Function exchange(Function replacement) {
    auto next = std::make_shared<Function>(std::move(replacement));
    std::lock_guard lock(mutex);
    function.swap(next);
    return *next;
  }

  /// Returns whether there was a function to call.
  template <class Argument> bool call(const Argument &argument) {
    std::unique_lock lock(mutex);
    std::shared_ptr<Function> current = function;
    lock.unlock();
    if (*current)
      (*current)(argument);
    return bool(*current);
  }

private:
  std::mutex mutex;
  std::shared_ptr<Function> function = std::make_shared<Function>();
};

} // namespace

FaultCallback set_fault_callback(FaultCallback callback) {
  return Hook<FaultCallback>::instance().exchange(std::move(callback));
}

FailureHandler set_failure_handler(FailureHandler handler) {
  return Hook<FailureHandler>::instance().exchange(std::move(handler));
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

void detail::announceFault(const char *name, const Tally &tally) {
  if (!tally.outvoted && !tally.undecided)
    return;
  observe(GuardEvent::dissent);
  Hook<FaultCallback>::instance().call(
      Fault{name ? name : "", tally.outvoted, tally.undecided,
            reinterpret_cast<const void *>(~tally.notAddress)});
}

void detail::announceFailure(const Failure &failure) {
  if (Hook<FailureHandler>::instance().call(failure))
    return;
  std::fprintf(stderr, "ckpt: %s:%u: kernel '%s' failed: %s\n", failure.file,
               failure.line, failure.kernel, failure.report.message.c_str());
  std::abort();
}

} // namespace ckpt::gpu
