#include "arena.h"

#include "memory.h"

namespace ckpt::host {

constexpr size_t BlockAlignment = 512, PageSize = 2 << 20;
constexpr size_t Capacity = size_t(1) << 38;

char *Arena::take(size_t size) {
  if (!base) {
    void *memory = mmap(nullptr, Capacity + 2 * PageSize, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      return nullptr;
    auto address = reinterpret_cast<size_t>(memory);
    base = static_cast<char *>(memory) + PageSize - address % PageSize;
  }
  size = roundUp(size ? size : 1, BlockAlignment);
  size_t offset = 0;
  for (auto [start, end] : blocks) {
    if (start - offset >= size)
      break;
    offset = end;
  }
  if (size_t needed = roundUp(offset + size, PageSize); needed > mapped) {
    if (needed > Capacity || mprotect(base, needed, protection))
      return nullptr;
    mapped = needed;
  }
  blocks[offset] = offset + size;
  return base + offset;
}

void Arena::protect(int how) {
  if (how != protection && mapped)
    mprotect(base, mapped, how);
  protection = how;
}

bool Arena::give(const char *start) {
  return start >= base && start < base + mapped && blocks.erase(start - base);
}

} // namespace ckpt::host
