#include "restart/store/padding.h"

#include "restart/store/cursor.h"

#include <cstring>

namespace ckpt::restart {

Status Padding::assumeZero(ckpt_type type, Runs runs) {
  // A new mapping is zero, and its pages are not allocated until written.
  Buffer fresh;
  CKPT_TRY(fresh.reserve(runs.elements() * sizeOf(type)));
  known = std::move(runs);
  values = std::move(fresh);
  return {};
}

Status Padding::remember(Memory memory, ckpt_type type, Runs runs) {
  Padding fresh;
  CKPT_TRY(fresh.assumeZero(type, std::move(runs)));
  char *next = fresh.values.data();
  CKPT_TRY(
      forEachPiece(memory, fresh.known, type, [&](Run piece, const char *now) {
        size_t size = piece.count * sizeOf(type);
        if (std::memcmp(next, now, size) != 0)
          std::memcpy(next, now, size);
        next += size;
      }));
  *this = std::move(fresh);
  return {};
}

/// Calls `visit(Run piece, const char *now, const char *initial)` on each piece
/// in which something has changed.
template <class Visit>
Status Padding::forEachChange(Memory memory, ckpt_type type,
                              Visit visit) const {
  const char *initial = values.data();
  return forEachPiece(memory, known, type, [&](Run piece, const char *now) {
    size_t size = piece.count * sizeOf(type);
    if (std::memcmp(initial, now, size) != 0)
      visit(piece, now, initial);
    initial += size;
  });
}

Status Padding::findChanged(Memory memory, ckpt_type type,
                            Runs &changed) const {
  // A shorter gap between two changes would cost more to list than to store.
  constexpr uint64_t LeastGap = 8;
  const size_t size = sizeOf(type);
  changed = {};
  return forEachChange(
      memory, type, [&](Run piece, const char *now, const char *initial) {
        for (uint64_t index = 0; index < piece.count; ++index) {
          if (std::memcmp(now + index * size, initial + index * size, size) ==
              0)
            continue;
          uint64_t element = piece.first + index, first = element;
          if (!changed.empty() &&
              (element - changed.end()[-1].end()) * size < LeastGap)
            first = changed.end()[-1].end();
          changed.add(first, element + 1 - first);
        }
      });
}

Status Padding::reset(Memory memory, ckpt_type type) const {
  const size_t size = sizeOf(type);
  Status status;
  CKPT_TRY(forEachChange(
      memory, type, [&](Run piece, const char *, const char *initial) {
        if (status.ok())
          status =
              memory.write(piece.first * size, initial, piece.count * size);
      }));
  return status;
}

} // namespace ckpt::restart
