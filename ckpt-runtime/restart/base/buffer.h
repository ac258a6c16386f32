// Memory for copies of the program's data, which may be too large to be had.
#ifndef CKPT_RUNTIME_RESTART_BASE_BUFFER_H
#define CKPT_RUNTIME_RESTART_BASE_BUFFER_H

#include "restart/base/status.h"

#include <sys/mman.h>

namespace ckpt::restart {

class Buffer {
public:
  Buffer() = default;
  Buffer(Buffer &&other) noexcept { *this = std::move(other); }
  Buffer &operator=(Buffer &&other) noexcept {
    std::swap(start, other.start);
    std::swap(length, other.length);
    return *this;
  }
  ~Buffer() {
    if (start)
      munmap(start, length);
  }

  char *data() const { return start; }

  /// The contents are lost if it has to grow.
  Status reserve(size_t size) {
    if (size <= length)
      return {};
    *this = Buffer();
    void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
      return systemError("cannot allocate %zu bytes", size);
    // Only a hint: page faults would take longer than the copy itself.
    madvise(mapping, size, MADV_HUGEPAGE);
    start = static_cast<char *>(mapping);
    length = size;
    return {};
  }

private:
  char *start = nullptr;
  size_t length = 0;
};

} // namespace ckpt::restart

#endif
