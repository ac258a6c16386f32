// Functions whose writes depend on a callback.

#include "regions/core/context.h"
#include "regions/libc/common.h"

#include <pthread.h>
#include <search.h>

using namespace ckpt::rt;

namespace {
struct OnceCall {
  void (*routine)();
  bool hasRun = false;
};
} // namespace

extern "C" {

void *__ckpt_lsearch(const void *key, void *base, size_t *count, size_t size,
                     int (*compare)(const void *, const void *)) {
  if (void *found = lfind(key, base, count, size, cloneOf(compare)))
    return found;
  char *end = static_cast<char *>(base) + *count * size;
  __ckpt_backup(end, size);
  backUp(count);
  ++*count;
  return std::memcpy(end, key, size);
}

/// A rollback undoes the routine, so it must also let it run again. If another
/// thread ran it, the flag is not this region's to undo.
int __ckpt_once(pthread_once_t *flag, void (*routine)()) {
  static thread_local OnceCall *pending;
  OnceCall call{routine};
  pending = &call;
  int result = pthread_once(flag, [] {
    pending->hasRun = true;
    cloneOf(pending->routine)();
    publishToTeam();
  });
  if (call.hasRun)
    context().log.recordReplaced(Range::of(flag, sizeof *flag),
                                 PTHREAD_ONCE_INIT);
  return result;
}
}
