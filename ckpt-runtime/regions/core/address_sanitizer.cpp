#include "regions/core/address_sanitizer.h"

#include "regions/core/context.h"
#include "regions/image/clones.h"
#include "support/failure.h"

#include <cstdlib>

extern "C" {
[[gnu::weak]] int __sanitizer_get_ownership(const volatile void *);
[[gnu::weak]] size_t __sanitizer_get_allocated_size(const volatile void *);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void *, size_t);
[[gnu::weak]] void *__asan_get_current_fake_stack();
[[gnu::weak]] void *__asan_addr_is_in_fake_stack(void *, void *, void **,
                                                 void **);
[[gnu::weak]] void __lsan_register_root_region(const void *, size_t);
[[gnu::weak]] void __lsan_unregister_root_region(const void *, size_t);
[[gnu::weak]] int __lsan_do_recoverable_leak_check();

// These are the forms of operator delete, apart from the nothrow ones.
[[gnu::weak]] void _ZdlPv(), _ZdlPvm(), _ZdaPv(), _ZdaPvm(),
    _ZdlPvSt11align_val_t(), _ZdlPvmSt11align_val_t(), _ZdaPvSt11align_val_t(),
    _ZdaPvmSt11align_val_t();
}

namespace ckpt::rt::asan {

/// The shadow byte for which the sanitizer reports heap-use-after-free. Its
/// interface can only poison memory as the user's, which reads as another bug.
constexpr uint8_t FreedHeap = 0xfd;
constexpr uint8_t ReturnedFrame = 0xf5;
/// A fake frame's place on the real stack is taken in the sanitizer's own call,
/// up to this far below the function's stack pointer.
constexpr uintptr_t FakeFrameDepth = 96;

static volatile uint8_t *shadowOf(uintptr_t address) {
  size_t scale, offset;
  __asan_get_shadow_mapping(&scale, &offset);
  return reinterpret_cast<uint8_t *>((address >> scale) + offset);
}

static void *blockOf(const Action &release) {
  return reinterpret_cast<void *>(release.arguments[0]);
}

/// Whether \p function is the sanitizer's. The program's own allocator may cut
/// its blocks out of a larger one, which must stay usable.
static bool isSanitizers(abi::Callback function) {
  void (*const deletes[])() = {_ZdlPv,
                               _ZdlPvm,
                               _ZdaPv,
                               _ZdaPvm,
                               _ZdlPvSt11align_val_t,
                               _ZdlPvmSt11align_val_t,
                               _ZdaPvSt11align_val_t,
                               _ZdaPvmSt11align_val_t};
  return (function == asCallback(std::free) ||
          std::any_of(std::begin(deletes), std::end(deletes),
                      [=](auto *f) { return function == asCallback(f); })) &&
         !findCompiledClone(reinterpret_cast<void *>(function));
}

void checkRelease(const Action &release) {
  if (!isSanitizers(release.function))
    return;
  if (!__sanitizer_get_ownership(blockOf(release)))
    return release.run();
  if (*shadowOf(release.arguments[0]) == FreedHeap) {
    release.run();
    release.run();
  }
}

void poison(Action &release) {
  if (!isSanitizers(release.function) ||
      !__sanitizer_get_ownership(blockOf(release)))
    return;
  size_t size = __sanitizer_get_allocated_size(blockOf(release));
  std::fill(shadowOf(release.arguments[0]),
            shadowOf(release.arguments[0] + size - 1) + 1, FreedHeap);
  release.isPoisoned = true;
}

void unpoison(Action &action) {
  if (action.isPoisoned && action.kind == Action::Release)
    __asan_unpoison_memory_region(
        blockOf(action), __sanitizer_get_allocated_size(blockOf(action)));
  action.isPoisoned = false;
}

void *fakeStack() { return __asan_get_current_fake_stack(); }

Frame findFrame(void *fakeStack, uintptr_t address, uintptr_t liveStack) {
  if (*shadowOf(address) == ReturnedFrame)
    return Frame::Dead;
  void *stack = __asan_addr_is_in_fake_stack(
      fakeStack, reinterpret_cast<void *>(address), nullptr, nullptr);
  if (!stack)
    return Frame::None;
  // The frames that an exception has left are only collected later.
  return asWord(stack) + FakeFrameDepth < liveStack ? Frame::Dead : Frame::Live;
}

void checkLeaks() {
  const char *wanted = std::getenv("CKPT_CHECK_LEAKS");
  if (!wanted || *wanted != '1')
    return;
  // The sanitizer does not scan the runtime's memory, so it would take the
  // arguments of waiting calls for leaks.
  Array<std::array<uintptr_t, 3>> roots;
  for (const Action &action : context().actions)
    if (action.kind != Action::Allocation && action.kind != Action::Cancelled)
      roots.push(action.arguments);
  if (!roots.empty())
    __lsan_register_root_region(roots.begin(), roots.bytes());
  if (__lsan_do_recoverable_leak_check())
    fail("LeakSanitizer found a leak before a rollback");
  if (!roots.empty())
    __lsan_unregister_root_region(roots.begin(), roots.bytes());
  roots.release();
}

} // namespace ckpt::rt::asan
