// The allocation functions that need more than a line in heap.effects.

#include "region/context.h"
#include "support/failure.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

using namespace ckpt::rt;

/// A program that replaces malloc need not replace malloc_usable_size.
static bool allocatorKnowsSizes() {
  static int knows = -1;
  int known = __atomic_load_n(&knows, __ATOMIC_RELAXED);
  if (known < 0) {
    Dl_info a = {}, b = {};
    dladdr(dlsym(RTLD_DEFAULT, "malloc"), &a);
    dladdr(dlsym(RTLD_DEFAULT, "malloc_usable_size"), &b);
    known = a.dli_fbase == b.dli_fbase;
    __atomic_store_n(&knows, known, __ATOMIC_RELAXED);
  }
  return known;
}

/// Copies as much as is mapped. Bytes past the end of the old block may come
/// along, since realloc leaves those indeterminate.
static void copyWhatIsMapped(void *to, void *from, size_t size) {
  iovec target = {to, size}, source = {from, size};
  if (process_vm_readv(getpid(), &target, 1, &source, 1, 0) < 0)
    fail("realloc in a region needs the allocator to define "
         "malloc_usable_size");
}

extern "C" {

void *__ckpt_realloc(void *old, size_t size) {
  if (old && size == 0) {
    __ckpt_defer(asCallback(std::free), asWord(old), 0, 0);
    return nullptr;
  }
  bool isSizeKnown = !old || allocatorKnowsSizes();
  size_t oldSize = old && isSizeKnown ? malloc_usable_size(old) : 0;
  if (old && size <= oldSize && size >= oldSize / 2)
    return old;

  // Old blocks wait for the commit, so growing by small steps would take
  // quadratic space.
  size_t capacity = size > oldSize ? std::max(size, oldSize / 4 * 5) : size;
  void *block = std::malloc(capacity);
  if (!block)
    return nullptr;
  __ckpt_allocated(block, capacity, asCallback(std::free), 0);
  if (!old)
    return block;
  if (isSizeKnown)
    std::memcpy(block, old, std::min(size, oldSize));
  else
    copyWhatIsMapped(block, old, size);
  __ckpt_defer(asCallback(std::free), asWord(old), 0, 0);
  return block;
}

void *__ckpt_reallocarray(void *old, size_t count, size_t size) {
  size_t bytes;
  if (!__builtin_mul_overflow(count, size, &bytes))
    return __ckpt_realloc(old, bytes);
  errno = ENOMEM;
  return nullptr;
}

void __ckpt_posix_memaligned(int error, void **block, size_t, size_t size) {
  if (error == 0)
    __ckpt_allocated(*block, size, asCallback(std::free), 0);
}

void __ckpt_before_mmap(void *address, size_t size, int, int flags, int,
                        off_t) {
  if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)))
    return;
  __ckpt_unknown("'mmap' at a fixed address");
  // An munmap that is still waiting would take the new mapping away.
  for (Action &action : context().actions)
    if (action.kind == Action::Deferred &&
        action.function == asCallback(munmap) &&
        Range::of(address, size)
            .overlaps({action.arguments[0],
                       action.arguments[0] + action.arguments[1]})) {
      action.run();
      action.kind = Action::Cancelled;
    }
}

void __ckpt_after_mmap(void *mapping, void *, size_t size, int, int flags, int,
                       off_t) {
  if (mapping == MAP_FAILED)
    return;
  // What is written to a shared mapping outlasts it, and has to be undone.
  if (flags & MAP_SHARED)
    addAction(
        {Action::RollbackHook, asCallback(munmap), {asWord(mapping), size}});
  else
    __ckpt_allocated(mapping, size, asCallback(munmap), size);
}
}
