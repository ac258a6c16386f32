#include "regions/core/context.h"

#include "regions/image/copies.h"
#include "regions/verify/verify.h"
#include "support/failure.h"
#include "support/signals_blocked.h"

#include <cassert>
#include <cstring>
#include <new>
#include <pthread.h>

namespace ckpt::rt {

__thread Thread *currentThread __attribute__((tls_model("initial-exec")));

std::atomic<const AroundPreserved *> aroundPreserved;

static pthread_key_t exitKey;

// A signal handler may open a region, so none may run while a context is half
// made, half swapped or half released.
static void releaseThread(void *) {
  SignalsBlocked blocked;
  Thread &thread = thisThread();
  thread.context.release();
  for (SetAside &other : thread.setAside)
    other.context.release();
  thread.setAside.release();
  thread.preservedLocals.release();
  verify::releaseThread();
  Pages(thread.home).release();
  currentThread = nullptr;
  __ckpt_log = {};
}

Thread &makeThread() {
  SignalsBlocked blocked;
  if (currentThread) // A signal handler came first.
    return *currentThread;
  Pages home;
  home.growTo(sizeof(Thread));
  currentThread = new (home.data()) Thread();
  currentThread->home = home;

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (int error = pthread_key_create(&exitKey, releaseThread))
      fail("cannot create a thread-specific key: %s", std::strerror(error));
  });
  pthread_setspecific(exitKey, currentThread);
  return *currentThread;
}

static void swapWith(SetAside &other) {
  std::swap(other.words, __ckpt_log);
  std::swap(other.context, context());
}

void openOutermost(uintptr_t stack) {
  // Until the state says otherwise, a signal handler may use this log.
  __ckpt_log.state =
      abi::Open | abi::Busy |
      (thisThread().isObserved ? abi::Observed | abi::Guarded : 0);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (!__ckpt_log.base)
    claimProcess();
  context().log.prepare();
  __ckpt_log.cursor = __ckpt_log.base;
  __ckpt_log.regionStack = __ckpt_log.lowestStack = stack;
}

void openInNewContext(uintptr_t stack) {
  SignalsBlocked blocked;
  Thread &thread = thisThread();
  if (thread.setAsideCount == thread.setAside.size())
    thread.setAside.push({});
  swapWith(thread.setAside[thread.setAsideCount++]);
  __ckpt_log.nothingKeptAt = 0;
  openOutermost(stack);
}

void resumeContext() {
  assert(thisThread().setAsideCount > 0 && "no context was set aside");
  SignalsBlocked blocked;
  swapWith(thisThread().setAside[--thisThread().setAsideCount]);
}

} // namespace ckpt::rt
