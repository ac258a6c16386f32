// Reads or writes some of a variable's elements as one stream of bytes.
#ifndef CKPT_RUNTIME_RESTART_STORE_CURSOR_H
#define CKPT_RUNTIME_RESTART_STORE_CURSOR_H

#include "restart/base/buffer.h"
#include "restart/base/hash.h"
#include "restart/format/variable.h"
#include "restart/store/memory.h"

namespace ckpt::restart {

class Cursor {
public:
  /// \p runs must outlive the cursor.
  Cursor(Memory memory, const Runs &runs, ckpt_type type)
      : memory(memory), elementSize(sizeOf(type)), run(runs.begin()),
        limit(runs.empty() ? 0 : runs.end()[-1].end() * elementSize),
        remaining(runs.elements() * elementSize) {}

  uint64_t left() const { return remaining; }

  Status read(char *out, size_t size);
  Status write(const char *in, size_t size);
  void skip(uint64_t size) {
    while (size > 0)
      size -= take(size).size;
  }

  /// Works as read() does, but points \p result at the variable itself where it
  /// can, and otherwise at \p scratch.
  Status view(Buffer &scratch, size_t size, const char *&result);

  /// Reads all the bytes that are left, and gives their hash.
  Status digest(Hash &result);

private:
  /// Bytes that lie together in the variable.
  struct Piece {
    uint64_t offset, size;
  };
  /// Advances by at most \p most bytes, without leaving the current run.
  Piece take(uint64_t most);
  bool isContiguous(size_t size) const {
    return size <= run->count * elementSize - within;
  }
  template <bool IsWrite, class Byte> Status transfer(Byte *data, size_t size);

  Memory memory;
  size_t elementSize;
  const Run *run;
  uint64_t within = 0, limit, remaining;
  Buffer chunk;
};

/// Calls `visit(Run piece, const char *values)` on all of \p runs, in order and
/// in pieces that are small enough to be copied from a device.
template <class Visit>
Status forEachPiece(Memory memory, const Runs &runs, ckpt_type type,
                    Visit visit) {
  constexpr uint64_t Step = 256 << 10;
  const size_t size = sizeOf(type);
  Cursor cursor(memory, runs, type);
  Buffer scratch;
  const char *values = nullptr;
  uint64_t inView = 0;
  for (Run rest : runs)
    while (rest.count > 0) {
      if (inView == 0) {
        inView = std::min(cursor.left(), Step) / size;
        CKPT_TRY(cursor.view(scratch, inView * size, values));
      }
      uint64_t count = std::min(rest.count, inView);
      visit(Run{rest.first, count}, values);
      rest = {rest.first + count, rest.count - count};
      values += count * size;
      inView -= count;
    }
  return {};
}

} // namespace ckpt::restart

#endif
