// The entry points that turn a call to a function into a call to its twin.

#include "image/images.h"
#include "region/context.h"

using namespace ckpt::rt;

void *__ckpt_twin(void *function) {
  if (void *twin = findTwin(function))
    return twin;
  noteUnknown({nullptr, function});
  return function;
}

void *__ckpt_named_twin(void *function, const char *name, void **cache) {
  if (void *twin = findTwin(function)) {
    __atomic_store_n(cache, twin, __ATOMIC_RELAXED);
    return twin;
  }
  noteUnknown({name, nullptr});
  return function;
}
