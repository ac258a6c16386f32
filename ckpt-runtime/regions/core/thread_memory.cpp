#include "regions/core/thread_memory.h"

#include "regions/core/address_sanitizer.h"
#include "support/keep_errno.h"
#include "support/lock.h"
#include "support/per_thread.h"

#include <atomic>
#include <link.h>
#include <sys/resource.h>
#include <unistd.h>

/// This is above the main thread's first frame.
extern "C" void *__libc_stack_end;

namespace ckpt::rt {
namespace {

pthread_mutex_t threadsMutex = PTHREAD_MUTEX_INITIALIZER;
/// The main thread comes first.
Array<ThreadMemory> listed;
std::atomic<uint64_t> listVersion;

Range mainStack() {
  // The kernel leaves at least this much room for a stack without a limit.
  constexpr rlim_t MaxSize = rlim_t(1) << 32;
  rlimit limit = {};
  getrlimit(RLIMIT_STACK, &limit);
  uintptr_t end = asWord(__libc_stack_end);
  return {end - std::min(limit.rlim_cur, MaxSize), end};
}

/// glibc puts a thread's variables at the top of the mapping of its stack.
ThreadMemory findThisThread() {
  pthread_attr_t attributes;
  void *start;
  size_t size;
  if (int error = pthread_getattr_np(pthread_self(), &attributes))
    fail("cannot find the thread's stack: %s", std::strerror(error));
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);

  Range stack = Range::of(start, size);
  dl_iterate_phdr(
      [](dl_phdr_info *image, size_t, void *argument) {
        auto &stack = *static_cast<Range *>(argument);
        if (uintptr_t locals = asWord(image->dlpi_tls_data);
            locals > stack.begin)
          stack.end = std::min(stack.end, locals);
        return 0;
      },
      &stack);
  return {stack, {stack.end, asWord(start) + size}};
}

struct Listing {
  Listing() {
    KeepErrno keepErrno;
    const bool isMain = gettid() == getpid();
    memory = isMain ? ThreadMemory{mainStack(), {}} : findThisThread();
    if (asan::enabled())
      memory.fakeStack = asan::fakeStack();
    Lock lock(threadsMutex);
    if (listed.empty())
      listed.push({mainStack(), {}});
    memory.serial = ++listVersion;
    (isMain ? listed[0] : listed.push({})) = memory;
  }

  void release() const {
    Lock lock(threadsMutex);
    listed.eraseIf([&](const ThreadMemory &other) {
      return other.serial == memory.serial && other.locals.size() != 0;
    });
    ++listVersion;
  }

  ThreadMemory memory;
};

} // namespace

const ThreadMemory &listThisThread() {
  return PerThread<Listing>::get().memory;
}

bool updateThreads(Array<ThreadMemory> &threads, uint64_t &version) {
  if (version == listVersion)
    return false;
  Lock lock(threadsMutex);
  version = listVersion;
  threads.clear();
  for (const ThreadMemory &thread : listed)
    threads.push(thread);
  return true;
}

bool isThreadAlive(uint64_t serial) {
  Lock lock(threadsMutex);
  return std::any_of(
      listed.begin(), listed.end(),
      [=](const ThreadMemory &thread) { return thread.serial == serial; });
}

} // namespace ckpt::rt
