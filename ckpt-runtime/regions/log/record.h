// The records of the undo log. Beside those of abi::Tag, it has these:
//
//   tag          words before the header
//   Long         `lead` unused bytes, `size` old bytes, padding; lead; size
//   Line         a cache line of old bytes; a mask of the ones that count
//   Added + n    old value; what was atomically added to the 2^n-byte integer
//   AddedLine+n  a cache line of such old values; two unused words;
//                a cache line of such sums; an unused word
//   Freed        the size of a block that is gone, with all its older records
//   Void         nothing; the address field is the record's length
//
// WrittenLong and WrittenLine are Long and Line for bytes that the program must
// write.
#ifndef CKPT_RUNTIME_REGIONS_LOG_RECORD_H
#define CKPT_RUNTIME_REGIONS_LOG_RECORD_H

#include "regions/abi.h"
#include "support/range_set.h"

namespace ckpt::rt {

static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "the log format needs a 64-bit little-endian target");

constexpr size_t LineSize = 64;

enum Tag : uint8_t {
  LongTag = abi::AccessedBytes + abi::MaxShortBackup + 1,
  WrittenLongTag,
  LineTag,
  WrittenLineTag,
  FreedTag,
  VoidTag,
  AddedTag,
  AddedLineTag = AddedTag + 4,
};
static_assert(AddedLineTag + 4 <= abi::WrittenBytes &&
              abi::WrittenBytes + abi::MaxWritten <= UINT8_MAX);

/// Reads or writes a word of the log or of the program, whatever its type.
template <class T = uint64_t> T load(const void *from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}
template <class T> void store(void *to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

using Vector16 [[gnu::vector_size(16)]] = uint64_t;
using Vector32 [[gnu::vector_size(32)]] = uint64_t;

/// Copies from one to two words' worth of bytes.
template <class Word> void copyEnds(char *to, const char *from, size_t size) {
  size_t last = size - sizeof(Word);
  store(to, load<Word>(from));
  store(to + last, load<Word>(from + last));
}

/// Copies from 1 to LineSize bytes, with no call.
[[gnu::always_inline]] inline void copyShort(char *to, const char *from,
                                             size_t size) {
  static_assert(abi::MaxWritten <= LineSize &&
                LineSize == 4 * sizeof(Vector16));
  if (size >= 32) {
    copyEnds<Vector16>(to, from, 32);
    copyEnds<Vector16>(to + size - 32, from + size - 32, 32);
  } else if (size >= 16) {
    copyEnds<Vector16>(to, from, size);
  } else if (size >= 8) {
    copyEnds<uint64_t>(to, from, size);
  } else if (size >= 4) {
    copyEnds<uint32_t>(to, from, size);
  } else if (size >= 2) {
    copyEnds<uint16_t>(to, from, size);
  } else {
    *to = *from;
  }
}

constexpr uint64_t makeHeader(uintptr_t address, unsigned tag) {
  return address | uint64_t(tag) << abi::TagShift;
}

constexpr uintptr_t addressIn(uint64_t header) {
  return header & ~makeHeader(0, UINT8_MAX);
}

/// Most records have one word of payload.
struct WordRecord {
  uint64_t payload;
  uint64_t header;
};

struct LineRecord {
  char bytes[LineSize];
  uint64_t mask;
  uint64_t header;
};

struct AddedRecord {
  uint64_t old;
  uint64_t delta;
  uint64_t header;
};

struct LongTrailer {
  uint64_t lead;
  uint64_t size;
  uint64_t header;
};

constexpr size_t longRecordSize(size_t bytes) {
  return abi::padToWord(bytes) + sizeof(LongTrailer);
}

/// Finishes the Long record at \p start, and returns its end.
inline char *finishLongRecord(char *start, size_t lead, Range range,
                              bool isWritten) {
  char *end = start + longRecordSize(lead + range.size());
  store(end - sizeof(LongTrailer),
        LongTrailer{
            lead, range.size(),
            makeHeader(range.begin, isWritten ? WrittenLongTag : LongTag)});
  return end;
}

/// The bits of a line's mask for \p size bytes at \p offset.
constexpr uint64_t byteMask(size_t offset, size_t size) {
  return ~uint64_t(0) >> (LineSize - size) << offset;
}

/// Packs the lowest bit of each byte of \p word into one byte.
constexpr uint64_t bitForEachByte(uint64_t word) {
  return (word & 0x0101010101010101) * 0x0102040810204080 >> 56;
}

/// Replaces each byte of \p word that is not zero by one.
constexpr uint64_t oneForEachNonzeroByte(uint64_t word) {
  constexpr uint64_t Ones = 0x0101010101010101, Low = 0x7F * Ones;
  return (((word & Low) + Low) | word) >> 7 & Ones;
}

/// Returns a bit for each byte of \p word that is not zero.
constexpr uint64_t nonzeroBytes(uint64_t word) {
  return bitForEachByte(oneForEachNonzeroByte(word));
}

/// Whether the program must write all the old bytes of the record before \p
/// end.
inline bool isOfWrittenBytes(const char *end) {
  unsigned tag = load(end - 8) >> abi::TagShift;
  return tag <= abi::Written16 || tag > abi::WrittenBytes ||
         tag == WrittenLongTag || tag == WrittenLineTag;
}

/// A decoded record.
struct Record {
  enum Kind : uint8_t { Bytes, Line, Added, AddedLine, Freed, Other };

  Kind kind;
  uint8_t width; ///< Of the integers of Added and AddedLine.
  Range range;   ///< The program's bytes that the record is about.
  char *payload; ///< Corresponds to range.begin.
  char *start;

  [[gnu::always_inline]] static Record endingAt(char *end) {
    uint64_t header = load(end - 8);
    unsigned tag = header >> abi::TagShift;
    uintptr_t address = addressIn(header);
    auto fixed = [=](Kind kind, unsigned width, size_t size, size_t length) {
      return Record{kind,
                    uint8_t(width),
                    {address, address + size},
                    end - length,
                    end - length};
    };
    auto bytes = [=](size_t size) {
      return fixed(Bytes, 0, size, abi::shortRecordSize(size));
    };

    // A constant length lets the processor run ahead to the next record.
    static constexpr uint8_t WordSizes[] = {8, 4, 1, 2};
    if (__builtin_expect(tag < abi::Written16, true))
      return fixed(Bytes, 0, WordSizes[tag], sizeof(WordRecord));
    if (tag == abi::Written16)
      return bytes(16);
    if (tag <= abi::Skip)
      return fixed(Other, 0, 0, sizeof(WordRecord));
    if (tag < LongTag)
      return bytes(tag - abi::AccessedBytes);
    if (tag > abi::WrittenBytes)
      return bytes(tag - abi::WrittenBytes);
    if (tag <= WrittenLongTag) {
      auto [lead, size, unused] = load<LongTrailer>(end - sizeof(LongTrailer));
      Record record = fixed(Bytes, 0, size, longRecordSize(lead + size));
      record.payload += lead;
      return record;
    }
    if (tag <= WrittenLineTag)
      return fixed(Line, 0, LineSize, sizeof(LineRecord));
    if (tag == FreedTag)
      return fixed(Freed, 0, load(end - 16), sizeof(WordRecord));
    if (tag == VoidTag)
      return fixed(Other, 0, 0, address);
    if (tag >= AddedLineTag)
      return fixed(AddedLine, 1 << (tag - AddedLineTag), LineSize,
                   2 * sizeof(LineRecord));
    unsigned width = 1 << (tag - AddedTag);
    return fixed(Added, width, width, sizeof(AddedRecord));
  }

  /// Whether a rollback may change the program's memory for this record.
  bool isBackup() const { return kind < Freed; }

  uint64_t mask() const { return load(payload + LineSize); }
  char *sums() const { return payload + sizeof(LineRecord); }

  /// Calls visit(range, oldBytes) on each run of bytes whose old value the
  /// record holds. Sums of atomic additions hold none.
  template <class Visitor> void forEachRun(Visitor visit) const {
    if (kind == Bytes && range.size() != 0)
      visit(range, payload);
    if (kind != Line)
      return;
    for (uint64_t left = mask(); left != 0;) {
      size_t offset = __builtin_ctzll(left);
      uint64_t clear = ~(left >> offset);
      size_t size = clear ? __builtin_ctzll(clear) : LineSize;
      visit(Range{range.begin + offset, range.begin + offset + size},
            payload + offset);
      left &= ~byteMask(offset, size);
    }
  }

  /// Calls visit(range, delta) on each integer that the record says was added
  /// to.
  template <class Visitor> void forEachSum(Visitor visit) const {
    if (kind == Added)
      visit(range, load<AddedRecord>(payload).delta);
    if (kind != AddedLine)
      return;
    for (size_t offset = 0; offset < LineSize; offset += width) {
      // An unused word follows the line, so this load stays in the record.
      uint64_t delta = load(sums() + offset) & byteMask(0, 8 * width);
      if (delta != 0)
        visit(Range{range.begin + offset, range.begin + offset + width}, delta);
    }
  }
};

inline bool startsRegion(const char *recordEnd) {
  return load(recordEnd - 8) >> abi::TagShift == abi::RegionStart;
}

/// Calls \p visit on each record between \p begin and \p end, newest first.
template <class Visitor>
void forEachRecord(const char *begin, char *end, Visitor visit) {
  while (end != begin) {
    Record record = Record::endingAt(end);
    visit(record);
    end = record.start;
  }
}

} // namespace ckpt::rt

#endif
