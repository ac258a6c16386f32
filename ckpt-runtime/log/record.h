// The records of the undo log. Each is whole words and ends in a header, which
// holds an address and a tag, so the log is read from newest to oldest:
//
//   tag          words before the header
//   1..128       that many old bytes, padded
//   Written + n  the same, of n bytes that the program surely wrote
//   Long         `lead` unused bytes, `size` old bytes, padding; lead; size
//   Line         a cache line of old bytes; a mask of the ones that count
//   Added + n    old value; what was atomically added to the 2^n-byte integer
//   AddedLine+n  a cache line of such old values; two unused words;
//                a cache line of such sums; an unused word
//   Void         nothing; the address field is the record's length
#ifndef CKPT_RUNTIME_LOG_RECORD_H
#define CKPT_RUNTIME_LOG_RECORD_H

#include "abi.h"
#include "support/range_set.h"

namespace ckpt::rt {

static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "the log format needs a 64-bit little-endian target");

constexpr size_t LineSize = 64;

enum Tag : uint8_t {
  LongTag = abi::MaxShortBackup + 1,
  LineTag,
  VoidTag,
  AddedTag,
  AddedLineTag = AddedTag + 4,
};

/// Reads or writes a word of the log or of the program, whatever its type.
template <class T = uint64_t> T load(const void *from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}
template <class T> void store(void *to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

constexpr uint64_t makeHeader(uintptr_t address, unsigned tag) {
  return address | uint64_t(tag) << abi::TagShift;
}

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
inline char *finishLongRecord(char *start, size_t lead, Range range) {
  char *end = start + longRecordSize(lead + range.size());
  store(end - sizeof(LongTrailer),
        LongTrailer{lead, range.size(), makeHeader(range.begin, LongTag)});
  return end;
}

/// The bits of a line's mask for \p size bytes at \p offset.
constexpr uint64_t byteMask(size_t offset, size_t size) {
  return ~uint64_t(0) >> (LineSize - size) << offset;
}

/// A decoded record.
struct Record {
  enum Kind : uint8_t { Bytes, Line, Added, AddedLine, Void };

  Kind kind;
  uint8_t width; ///< Of the integers of Added and AddedLine.
  Range range;   ///< The program's bytes that the record is about.
  char *payload; ///< Corresponds to range.begin.
  char *start;

  [[gnu::always_inline]] static Record endingAt(char *end) {
    uint64_t header = load(end - 8);
    unsigned tag = header >> abi::TagShift;
    uintptr_t address = header ^ makeHeader(0, tag);
    auto fixed = [=](Kind kind, unsigned width, size_t size, size_t length) {
      return Record{kind,
                    uint8_t(width),
                    {address, address + size},
                    end - length,
                    end - length};
    };

    if (tag > abi::WrittenTag)
      tag -= abi::WrittenTag;
    // A constant length lets the processor run ahead to the next record.
    if (__builtin_expect(tag <= 8, true))
      return fixed(Bytes, 0, tag, abi::shortRecordSize(8));
    if (tag <= abi::MaxShortBackup)
      return fixed(Bytes, 0, tag, abi::shortRecordSize(tag));
    if (tag == LongTag) {
      auto [lead, size, unused] = load<LongTrailer>(end - sizeof(LongTrailer));
      Record record = fixed(Bytes, 0, size, longRecordSize(lead + size));
      record.payload += lead;
      return record;
    }
    if (tag == LineTag)
      return fixed(Line, 0, LineSize, sizeof(LineRecord));
    if (tag == VoidTag)
      return fixed(Void, 0, 0, address);
    if (tag >= AddedLineTag)
      return fixed(AddedLine, 1 << (tag - AddedLineTag), LineSize,
                   2 * sizeof(LineRecord));
    unsigned width = 1 << (tag - AddedTag);
    return fixed(Added, width, width, sizeof(AddedRecord));
  }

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
