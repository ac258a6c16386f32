// The blocks of memory that CUDA knows of.
#ifndef CKPT_GPU_HOST_MEMORY_H
#define CKPT_GPU_HOST_MEMORY_H

#include <cstddef>
#include <cstdint>
#include <driver_types.h>
#include <memory>
#include <optional>
#include <unistd.h>

namespace ckpt::host {

struct Allocation {
  /// A graph frees its own memory. What is borrowed is not ours to free, such
  /// as a __device__ variable. What is mapped is virtual memory, and what is
  /// imported is another process's.
  enum Origin : unsigned char {
    Malloc,
    Pool,
    Graph,
    Borrowed,
    Mapped,
    Imported
  };

  char *start = nullptr;
  size_t size = 0;
  cudaMemoryType type = cudaMemoryTypeUnregistered;
  Origin origin = Malloc;
  int device = 0;
  /// For virtual memory, the devices that may access it, as bits, and its
  /// handle.
  unsigned readers = 0;
  void *physical = nullptr;
  /// The descriptor of the file that holds it, if other processes may share it.
  std::shared_ptr<int> file = nullptr;

  bool isAccessibleFrom(int other) const;
};

struct Reservation {
  char *start;
  size_t size;
};

constexpr int AnyDevice = -1;

/// In strict mode, the memory of a device is inaccessible except while one of
/// these lives, for that device or a peer. One lives at a time.
class DeviceAccess {
public:
  explicit DeviceAccess(int device);
  DeviceAccess(const DeviceAccess &) = delete;
  ~DeviceAccess();
};

/// Returns how far \p start is into its page.
inline size_t leadInPage(const char *start) {
  return uintptr_t(start) % sysconf(_SC_PAGESIZE);
}

inline size_t roundUp(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// The block is aligned as a GPU's are. Unless CKPT_HOST_LAYOUT is "packed", it
/// ends as close to a guard page as that allows. Returns null if there is no
/// memory.
void *allocate(size_t size, cudaMemoryType type, Allocation::Origin origin,
               int device);
/// Lists memory that was not allocated here, or changes what is known of it.
void enlist(const Allocation &block);
/// Returns false if no allocation starts at \p start.
bool release(void *start);
/// Frees what a reset of \p device frees.
void releaseAll(int device);

std::optional<Allocation> findAllocation(const void *address);
/// Whether one allocation holds the bytes, or mappings that adjoin do.
bool isMappedThroughout(const char *start, size_t size);

/// Reserves addresses for virtual memory. Returns null if it cannot.
char *reserve(size_t size, size_t alignment, char *hint);
bool unreserve(Reservation range);
std::optional<Reservation> findReservation(const void *address);

/// Returns the device's memory in bytes: CKPT_HOST_MEMORY, or else the
/// machine's memory.
size_t totalMemory();
size_t usedMemory();

} // namespace ckpt::host

#endif
