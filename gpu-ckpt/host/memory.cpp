#include "memory.h"

#include "arena.h"
#include "devices.h"
#include "errors.h"

#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace ckpt::host {
namespace {

constexpr size_t Alignment = 256;
/// The inaccessible gap around a block is wide, so that an index which is out
/// by a row still hits it.
constexpr size_t GuardSize = 1 << 20;
/// How many freed blocks of the stream-ordered pool are kept for reuse.
constexpr size_t PoolBlocks = 16;

constexpr int NoDevice = -2, Open = PROT_READ | PROT_WRITE;

struct Heap {
  std::mutex mutex;
  std::map<const char *, Allocation> live;
  std::map<const char *, Reservation> reserved;
  std::vector<Allocation> pool;
  /// These serve the packed layout. The stream-ordered pool has addresses of
  /// its own, and so does managed memory in strict mode.
  Arena mallocArenas[MaxDevices], poolArenas[MaxDevices], managedArena;
  size_t used = 0;
  /// The device that is running.
  int accessor = NoDevice;

  Arena &arenaFor(const Allocation &block) {
    if (isStrict() && block.type == cudaMemoryTypeManaged)
      return managedArena;
    return (block.origin == Allocation::Malloc ? mallocArenas
                                               : poolArenas)[block.device];
  }

  int protectionOf(const Allocation &block) const {
    bool isOpen = !isStrict() || accessor == AnyDevice ||
                  (accessor != NoDevice && block.isAccessibleFrom(accessor));
    return isOpen ? Open : PROT_NONE;
  }

  void protect(const Allocation &block) {
    if (block.type != cudaMemoryTypeDevice ||
        block.origin == Allocation::Borrowed)
      return;
    size_t lead = leadInPage(block.start);
    if (settings().isPacked && block.origin < Allocation::Mapped)
      arenaFor(block).protect(protectionOf(block));
    else
      mprotect(block.start - lead, lead + block.size, protectionOf(block));
  }

  void runAs(int device) {
    std::lock_guard lock(mutex);
    accessor = device;
    for (const auto &[start, block] : live)
      protect(block);
  }
};

/// Returns the range in \p ranges that holds \p address.
template <class Range>
std::optional<Range> findIn(const std::map<const char *, Range> &ranges,
                            const void *address) {
  std::lock_guard lock(forever<Heap>().mutex);
  const auto *byte = static_cast<const char *>(address);
  auto next = ranges.upper_bound(byte);
  if (next == ranges.begin())
    return std::nullopt;
  const Range &range = std::prev(next)->second;
  return byte < range.start + range.size ? std::optional(range) : std::nullopt;
}

char *mapNothing(char *at, size_t size, int flags) {
  void *start =
      mmap(at, size, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char *>(start);
}

size_t mappedSize(size_t size) { return roundUp(size, sysconf(_SC_PAGESIZE)); }
size_t leadOf(size_t size) {
  return GuardSize + mappedSize(size) - roundUp(size, Alignment);
}

char *map(size_t size) {
  size_t whole = mappedSize(size) + 2 * GuardSize;
  char *base = mapNothing(nullptr, whole, 0);
  if (!base)
    return nullptr;
  if (mprotect(base + GuardSize, mappedSize(size), PROT_READ | PROT_WRITE) == 0)
    return base + leadOf(size);
  munmap(base, whole);
  return nullptr;
}

void unmap(const Allocation &block) {
  munmap(block.start - leadOf(block.size),
         mappedSize(block.size) + 2 * GuardSize);
}

char *takeFromPool(Heap &heap, size_t size) {
  for (auto block = heap.pool.begin(); block != heap.pool.end(); ++block)
    if (block->size == size) {
      char *start = block->start;
      heap.pool.erase(block);
      return start;
    }
  return nullptr;
}

size_t chargeFor(const Allocation &block) {
  return block.origin >= Allocation::Borrowed ||
                 block.type == cudaMemoryTypeHost
             ? 0
             : block.size;
}

} // namespace

bool Allocation::isAccessibleFrom(int other) const {
  if (origin == Mapped)
    return readers >> other & 1;
  return type != cudaMemoryTypeDevice || origin == Borrowed ||
         canAccess(other, device);
}

DeviceAccess::DeviceAccess(int device) {
  if (isStrict())
    forever<Heap>().runAs(device);
}

DeviceAccess::~DeviceAccess() {
  if (isStrict())
    forever<Heap>().runAs(NoDevice);
}

size_t totalMemory() {
  const char *limit = std::getenv("CKPT_HOST_MEMORY");
  return limit ? std::strtoull(limit, nullptr, 10)
               : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

size_t usedMemory() {
  std::lock_guard lock(forever<Heap>().mutex);
  return forever<Heap>().used;
}

void *allocate(size_t size, cudaMemoryType type, Allocation::Origin origin,
               int device) {
  Heap &heap = forever<Heap>();
  std::lock_guard lock(heap.mutex);
  Allocation block{nullptr, size, type, origin, device};
  if (size > SIZE_MAX / 2 || heap.used + chargeFor(block) > totalMemory())
    return nullptr;
  if (settings().isPacked && type != cudaMemoryTypeHost)
    block.start = heap.arenaFor(block).take(size);
  else if (origin == Allocation::Pool)
    block.start = takeFromPool(heap, size);
  if (!block.start)
    block.start = map(size);
  if (block.start) {
    heap.live[block.start] = block;
    heap.used += chargeFor(block);
    if (isStrict())
      heap.protect(block);
  }
  return block.start;
}

void enlist(const Allocation &block) {
  Heap &heap = forever<Heap>();
  std::lock_guard lock(heap.mutex);
  heap.protect(heap.live[block.start] = block);
}

bool release(void *start) {
  Heap &heap = forever<Heap>();
  std::lock_guard lock(heap.mutex);
  auto entry = heap.live.extract(static_cast<char *>(start));
  if (!entry)
    return false;
  const Allocation &block = entry.mapped();
  heap.used -= chargeFor(block);
  if (heap.arenaFor(block).give(block.start))
    return true;
  if (block.origin == Allocation::Malloc || block.origin == Allocation::Graph)
    unmap(block);
  if (block.origin == Allocation::Mapped)
    mapNothing(block.start, block.size, MAP_FIXED);
  if (block.origin == Allocation::Pool)
    heap.pool.push_back(block);
  if (heap.pool.size() > PoolBlocks) {
    unmap(heap.pool.front());
    heap.pool.erase(heap.pool.begin());
  }
  return true;
}

void releaseAll(int device) {
  std::vector<void *> owned;
  {
    std::lock_guard lock(forever<Heap>().mutex);
    for (const auto &[start, block] : forever<Heap>().live)
      if (block.device == device && block.origin != Allocation::Graph &&
          (block.origin < Allocation::Borrowed ||
           block.type == cudaMemoryTypeHost))
        owned.push_back(block.start);
  }
  for (void *start : owned)
    release(start);
}

std::optional<Allocation> findAllocation(const void *address) {
  return findIn(forever<Heap>().live, address);
}

bool isMappedThroughout(const char *start, size_t size) {
  while (std::optional<Allocation> block = findAllocation(start)) {
    size_t held = block->start + block->size - start;
    if (size <= held || !block->physical)
      return size <= held;
    start += held, size -= held;
  }
  return false;
}

char *reserve(size_t size, size_t alignment, char *hint) {
  char *start = hint ? mapNothing(hint, size, MAP_FIXED_NOREPLACE) : nullptr;
  if (!start) {
    // The room after the range is left free, for a later one to extend it.
    size_t whole = 2 * size + alignment;
    char *base = mapNothing(nullptr, whole, 0);
    if (!base)
      return nullptr;
    start = base + -uintptr_t(base) % alignment;
    munmap(base, start - base);
    munmap(start + size, base + whole - start - size);
  }
  std::lock_guard lock(forever<Heap>().mutex);
  forever<Heap>().reserved[start] = {start, size};
  return start;
}

bool unreserve(Reservation range) {
  std::lock_guard lock(forever<Heap>().mutex);
  return forever<Heap>().reserved.erase(range.start) &&
         munmap(range.start, range.size) == 0;
}

std::optional<Reservation> findReservation(const void *address) {
  return findIn(forever<Heap>().reserved, address);
}

} // namespace ckpt::host
