// No library function does the copying: a sanitizer would object to a block
// whose release is waiting.

#include "regions/history/changes.h"

#include "regions/core/context.h"
#include "regions/log/preserved_ranges.h"

namespace ckpt::rt {

template <class Word> static void swapAs(uintptr_t address, char *other) {
  auto *place = reinterpret_cast<char *>(address);
  Word now = load<Word>(place);
  store(place, load<Word>(other));
  store(other, now);
}

/// Writes no byte outside \p mask, since those may be another thread's.
[[gnu::always_inline]] static inline void swapWord(uintptr_t address,
                                                   char *other, uint64_t mask) {
  if (mask == 0xFF)
    return swapAs<uint64_t>(address, other);
  if (mask == 0x0F || mask == 0xF0)
    return swapAs<uint32_t>(address + __builtin_ctzll(mask),
                            other + __builtin_ctzll(mask));
  for (; mask != 0; mask &= mask - 1)
    swapAs<uint8_t>(address + __builtin_ctzll(mask),
                    other + __builtin_ctzll(mask));
}

static void swapPartOfLine(LineRecord &line) {
  const uintptr_t address = addressIn(line.header);
  const bool mayWriteAll = address != line.header;
  for (size_t at = 0; at != LineSize; at += 8) {
    const uint64_t mask = line.mask >> at & UINT8_MAX;
    if (!mayWriteAll || mask == UINT8_MAX || mask == 0) {
      swapWord(address + at, line.bytes + at, mask);
      continue;
    }
    auto *place = reinterpret_cast<char *>(address + at);
    const uint64_t now = load(place), other = load(line.bytes + at);
    const uint64_t flips = (now ^ other) & byteForEachBit(mask);
    store(place, now ^ flips);
    store(line.bytes + at, other ^ flips);
  }
}

template <class Vector>
[[gnu::always_inline]] static inline void swapLinesAs(Span<LineRecord> lines) {
  for (LineRecord &line : lines) {
    if (line.mask != UINT64_MAX) {
      swapPartOfLine(line);
      continue;
    }
    auto *place = reinterpret_cast<char *>(addressIn(line.header));
    for (size_t at = 0; at != LineSize; at += sizeof(Vector)) {
      Vector now, other;
      __builtin_memcpy(&now, place + at, sizeof now);
      __builtin_memcpy(&other, line.bytes + at, sizeof other);
      __builtin_memcpy(place + at, &other, sizeof other);
      __builtin_memcpy(line.bytes + at, &now, sizeof now);
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] static void swapLinesWithAvx(Span<LineRecord> lines) {
  swapLinesAs<Vector32>(lines);
}
#endif

static void swapLines(Span<LineRecord> lines) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return swapLinesWithAvx(lines);
#endif
  swapLinesAs<Vector16>(lines);
}

static void swapAll(const Changes &changes) {
  for (WordRecord &word : changes.words)
    swapWord(addressIn(word.header), reinterpret_cast<char *>(&word.payload),
             word.header >> abi::TagShift);
  swapLines(changes.lines);
}

static void swapAround(const PreservedRanges &preserved,
                       const Changes &changes) {
  auto swap = [&](uintptr_t address, char *other, uint64_t mask) {
    swapWord(address, other, mask & ~preserved.maskOfWord(address));
  };
  for (WordRecord &word : changes.words)
    swap(addressIn(word.header), reinterpret_cast<char *>(&word.payload),
         word.header >> abi::TagShift);
  for (LineRecord &line : changes.lines)
    if (uintptr_t address = addressIn(line.header);
        !preserved.overlaps({address, address + LineSize}))
      swapLines({&line, 1});
    else
      for (size_t at = 0; at != LineSize; at += 8)
        swap(address + at, line.bytes + at, line.mask >> at & UINT8_MAX);
}

static void swap(const Changes &changes) {
  if (aroundPreserved)
    swapAround(*PreservedRanges::Reader(), changes);
  else
    swapAll(changes);
}

static void subtractSums(const Changes &changes, int64_t sign) {
  const AroundPreserved *preserved = aroundPreserved;
  for (auto [delta, header] : changes.sums) {
    Range integer = {addressIn(header),
                     addressIn(header) + (header >> abi::TagShift)};
    if (delta != 0 && !(preserved && preserved->overlaps(integer)))
      subtract(integer, sign * delta);
  }
}

void Changes::undo() const {
  swap(*this);
  subtractSums(*this, 1);
}

void Changes::redo() const {
  subtractSums(*this, -1);
  swap(*this);
}

} // namespace ckpt::rt
