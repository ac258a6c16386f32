// The bytes that a step of a history changed, each with its other value. No
// byte appears twice, so undo and redo are the same swap, in any order.
#ifndef CKPT_RUNTIME_REGIONS_HISTORY_CHANGES_H
#define CKPT_RUNTIME_REGIONS_HISTORY_CHANGES_H

#include "regions/log/record.h"

namespace ckpt::rt {

template <class T> struct Span {
  T *first = nullptr;
  size_t count = 0;

  T *begin() const { return first; }
  T *end() const { return first + count; }
  size_t bytes() const { return count * sizeof(T); }
};

/// Returns a word whose bytes are all ones where \p mask has a bit.
constexpr uint64_t byteForEachBit(uint64_t mask) {
  return oneForEachNonzeroByte(mask * 0x0101010101010101 & 0x8040201008040201) *
         UINT8_MAX;
}

struct Changes {
  /// The payload of each of these is the other value of an aligned word. Its
  /// tag has a bit for each byte that counts.
  Span<WordRecord> words;
  /// The tag of each of these is one if the step read or wrote the whole line.
  Span<LineRecord> lines;
  /// The payload of each of these is what the step added atomically to an
  /// integer, before any plain write. Its tag is the integer's size.
  Span<WordRecord> sums;

  size_t bytes() const { return words.bytes() + lines.bytes() + sums.bytes(); }

  /// Neither of these changes a range that ckpt_preserve has been given.
  void undo() const;
  void redo() const;

  /// Calls filter(address, mask, other) on each aligned word that has changes.
  /// The mask has a bit for each changed byte, and `other` points to the word's
  /// other value, or is null for a sum. Only the bytes whose bits are in the
  /// result stay.
  template <class Filter> void filterWords(Filter filter) const {
    for (WordRecord &word : words) {
      uintptr_t address = addressIn(word.header);
      word.header = makeHeader(
          address, filter(address, word.header >> abi::TagShift,
                          reinterpret_cast<const char *>(&word.payload)));
    }
    for (LineRecord &line : lines)
      for (size_t at = 0; at != LineSize; at += 8)
        if (uint64_t mask = line.mask >> at & UINT8_MAX)
          line.mask ^= (mask ^ filter(addressIn(line.header) + at, mask,
                                      line.bytes + at))
                       << at;
    for (WordRecord &sum : sums) {
      uintptr_t address = addressIn(sum.header);
      if (sum.payload != 0 &&
          !filter(address & -8,
                  byteMask(address % 8, sum.header >> abi::TagShift) &
                      UINT8_MAX,
                  nullptr))
        sum.payload = 0;
    }
  }
};

/// Returns a bit for each byte of the word at \p address that is in \p range.
inline uint64_t maskWithin(Range range, uintptr_t address) {
  Range part = range.intersect({address, address + 8});
  return part.begin < part.end ? byteMask(part.begin - address, part.size())
                               : 0;
}

} // namespace ckpt::rt

#endif
