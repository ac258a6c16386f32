// The allocator for CKPT_HOST_LAYOUT=packed. Its blocks lie side by side, so
// that a stray store can reach a neighbour.
#ifndef CKPT_GPU_HOST_ARENA_H
#define CKPT_GPU_HOST_ARENA_H

#include <cstddef>
#include <map>
#include <sys/mman.h>

namespace ckpt::host {

class Arena {
public:
  /// Returns the lowest free block that fits, or null.
  char *take(size_t size);
  /// Returns false if the block is not of this arena.
  bool give(const char *start);

  /// Sets the protection of all its pages, those to come too.
  void protect(int how);

private:
  char *base = nullptr;
  /// This much is accessible, from the base.
  size_t mapped = 0;
  int protection = PROT_READ | PROT_WRITE;
  /// The start and the end of each block, as offsets.
  std::map<size_t, size_t> blocks;
};

} // namespace ckpt::host

#endif
