// The heap blocks that the program holds, as far as allocator.cpp has told.
#ifndef CKPT_RUNTIME_REGIONS_VERIFY_LIVE_BLOCKS_H
#define CKPT_RUNTIME_REGIONS_VERIFY_LIVE_BLOCKS_H

#include "support/lock.h"
#include "support/range_set.h"

namespace ckpt::rt::verify {

/// While one of these lives, no other thread can free a listed block.
class LiveBlocks {
public:
  LiveBlocks();
  ~LiveBlocks();

  /// Whether this thread is inside the list's own code, which allocates.
  static bool isInUse();

  void add(void *block, size_t size);
  void remove(void *block);

  /// A serial number tells a block from an earlier one at the same address.
  void forEach(void (*visit)(Range block, uint64_t serial)) const;
  /// Returns zero if no block holds \p address.
  uint64_t serialAt(uintptr_t address) const;
  bool contains(Range block, uint64_t serial) const;

private:
  Lock lock;
};

} // namespace ckpt::rt::verify

#endif
