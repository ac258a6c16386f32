// Keeps AddressSanitizer's checks of the heap working in a region.
//
// A block whose release waits for the commit is still allocated as far as the
// sanitizer knows. So its shadow is made to say that it has been freed, until
// the region ends. A rollback then revives the block, and a commit frees it.
#ifndef CKPT_RUNTIME_REGIONS_CORE_ADDRESS_SANITIZER_H
#define CKPT_RUNTIME_REGIONS_CORE_ADDRESS_SANITIZER_H

#include "regions/core/actions.h"

extern "C" [[gnu::weak]] void __asan_get_shadow_mapping(size_t *scale,
                                                        size_t *offset);

namespace ckpt::rt::asan {

/// Whether the program has the sanitizer. The other functions need it to.
inline bool enabled() { return __asan_get_shadow_mapping; }

/// Has the sanitizer report a double or invalid free, if \p release is one.
void checkRelease(const Action &release);

/// Makes each use of the block that \p release will free an error.
void poison(Action &release);

/// Takes back poison(), if \p action was given to it.
void unpoison(Action &action);

/// The sanitizer keeps most variables in frames of its own, off the stack. This
/// names the calling thread's.
void *fakeStack();
enum class Frame { None, Dead, Live };
/// Says whether \p address is in such a frame, and whether its function is
/// still running and is above \p liveStack.
Frame findFrame(void *fakeStack, uintptr_t address, uintptr_t liveStack);

/// Reports the blocks that nothing points to, if CKPT_CHECK_LEAKS is set. The
/// rollback that follows would free them, or bring their pointers back.
void checkLeaks();

} // namespace ckpt::rt::asan

#endif
