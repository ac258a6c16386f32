// Memory for the runtime's own use. It comes straight from the kernel, so it
// does not depend on the program's allocator, which a region may be running.
//
// These classes live in thread-local storage that has no destructors, so their
// owners call release().
#ifndef CKPT_RUNTIME_SUPPORT_PAGES_H
#define CKPT_RUNTIME_SUPPORT_PAGES_H

#include <algorithm>
#include <cstddef>
#include <type_traits>

namespace ckpt::rt {

/// No supported system has smaller pages.
constexpr size_t PageSize = 4096;

/// A mapping that can grow, and may move when it does. New bytes are zero.
class Pages {
public:
  char *data() const { return start; }
  size_t size() const { return length; }

  /// Ends the program if the memory is not to be had.
  void growTo(size_t bytes);
  void preferHugePages() const;
  void release();

private:
  char *start = nullptr;
  size_t length = 0;
};

template <class T> class Array {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  T *begin() const { return reinterpret_cast<T *>(pages.data()); }
  T *end() const { return begin() + count; }
  T &operator[](size_t index) const { return begin()[index]; }
  T &back() const { return end()[-1]; }
  size_t size() const { return count; }
  size_t bytes() const { return count * sizeof(T); }
  bool empty() const { return count == 0; }
  bool isFull() const { return bytes() + sizeof(T) > pages.size(); }

  T &push(const T &value) { return pushUnset() = value; }
  T &pushUnset() {
    if (__builtin_expect(isFull(), false))
      pages.growTo(2 * bytes() + sizeof(T));
    return begin()[count++];
  }
  T pop() { return begin()[--count]; }
  void truncate(size_t size) { count = size; }
  void clear() { count = 0; }

  void assign(size_t size, const T &value) {
    pages.growTo(size * sizeof(T));
    count = size;
    std::fill(begin(), end(), value);
  }

  template <class Predicate> void eraseIf(Predicate predicate) {
    count = std::remove_if(begin(), end(), predicate) - begin();
  }

  void release() {
    pages.release();
    count = 0;
  }

private:
  Pages pages;
  size_t count = 0;
};

} // namespace ckpt::rt

#endif
