// The memory that lives only as long as a call or a thread does: stacks and
// thread-local variables. A history may outlast either, so it must know them.
#ifndef CKPT_RUNTIME_REGIONS_CORE_THREAD_MEMORY_H
#define CKPT_RUNTIME_REGIONS_CORE_THREAD_MEMORY_H

#include "support/range_set.h"

namespace ckpt::rt {

struct ThreadMemory {
  Range stack;
  /// This is empty for the main thread, whose variables last.
  Range locals;
  void *fakeStack = nullptr; ///< See asan::fakeStack.
  uint64_t serial = 0;
};

/// Lists the calling thread until it ends, and returns its entry. The main
/// thread is always listed.
const ThreadMemory &listThisThread();

/// Copies the list, unless \p version shows that \p threads is up to date.
/// Returns whether it did.
bool updateThreads(Array<ThreadMemory> &threads, uint64_t &version);

bool isThreadAlive(uint64_t serial);

} // namespace ckpt::rt

#endif
