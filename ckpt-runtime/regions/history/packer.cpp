#include "regions/history/packer.h"

#include "regions/core/context.h"
#include "regions/log/preserved_ranges.h"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ckpt::rt {

constexpr size_t MinSlots = 1024;
/// A line with fewer changed words takes less room as words.
constexpr unsigned MinWordsOfLine = sizeof(LineRecord) / sizeof(WordRecord);

//===----------------------------------------------------------------------===//
// The copies
//===----------------------------------------------------------------------===//

void Packer::start() {
  if (index.empty()) {
    index.assign(MinSlots, {});
    shift = __builtin_clzll(MinSlots) + 1;
  }
  for (const Block &block : blocks)
    index[block.slot].key = 0;
  blocks.clear();
  words.clear();
  lines.clear();
  sums.clear();
  hull = {};
}

void Packer::place(Block &block) {
  block.slot = firstSlot(block.key);
  while (index[block.slot].key != 0)
    block.slot = (block.slot + 1) & (index.size() - 1);
  index[block.slot] = {block.key, (&block - blocks.begin()) * sizeof(Block)};
}

[[gnu::noinline]] Packer::Block &Packer::findOrAdd(uintptr_t key) {
  for (size_t at = firstSlot(key); index[at].key != 0;
       at = (at + 1) & (index.size() - 1))
    if (index[at].key == key)
      return blocks[index[at].offset / sizeof(Block)];

  // A sparse index has few collisions, whose branches would be mispredicted.
  if (8 * blocks.size() >= index.size()) {
    index.assign(2 * index.size(), {});
    --shift;
    for (Block &block : blocks)
      place(block);
  }
  Block &block = blocks.pushUnset();
  std::fill_n(block.written, sizeof(Bits), 0);
  std::fill_n(block.accessed, sizeof(Bits), 0);
  block.key = key;
  place(block);
  return block;
}

[[gnu::always_inline]] inline Packer::Block &
Packer::blockOf(uintptr_t address) {
  const uintptr_t key = address | (BlockSize - 1);
  const Slot &slot = index[firstSlot(key)];
  if (__builtin_expect(slot.key != key, false))
    return findOrAdd(key);
  return *reinterpret_cast<Block *>(reinterpret_cast<char *>(blocks.begin()) +
                                    slot.offset);
}

/// Adds the newest records for as long as they are of aligned, written words,
/// which is the usual case. Returns the end of the rest.
char *Packer::addWords(const char *begin, char *end) {
  // Records that follow one another are mostly of one block.
  uintptr_t latestKey = 0;
  Block *latest = nullptr;
  auto blockAt = [&](uintptr_t address) -> Block & {
    if (uintptr_t key = address | (BlockSize - 1); key != latestKey) {
      latest = &blockOf(key);
      latestKey = key;
    }
    return *latest;
  };
  while (end != begin) {
    const uint64_t header = load(end - 8);
    const size_t at = header % BlockSize;
    auto is = [=](abi::Tag tag, size_t alignment) {
      return (header & makeHeader(alignment - 1, UINT8_MAX)) ==
             makeHeader(0, tag);
    };
    if (is(abi::Written4, 4)) {
      Block &block = blockAt(header - makeHeader(0, abi::Written4));
      end -= sizeof(WordRecord);
      store(block.old + at, load<uint32_t>(end));
      block.written[at / 8] |= at % 8 ? 0xF0 : 0x0F;
    } else if (is(abi::Written8, 8)) {
      Block &block = blockAt(header);
      end -= sizeof(WordRecord);
      store(block.old + at, load(end));
      block.written[at / 8] = UINT8_MAX;
    } else if (is(abi::Written16, 8) && at <= BlockSize - 16) {
      Block &block = blockAt(header - makeHeader(0, abi::Written16));
      end -= abi::shortRecordSize(16);
      store(block.old + at, load<Vector16>(end));
      store<uint16_t>(block.written + at / 8, UINT16_MAX);
    } else if (is(abi::Written1, 1)) {
      Block &block = blockAt(header - makeHeader(0, abi::Written1));
      end -= sizeof(WordRecord);
      block.old[at] = *end;
      block.written[at / 8] |= 1 << at % 8;
    } else {
      break;
    }
  }
  return end;
}

[[gnu::always_inline]] inline void
Packer::addBytes(Range range, const char *old, bool isWritten) {
  for (size_t size; range.begin != range.end;
       range.begin += size, old += size) {
    Block &block = blockOf(range.begin);
    const size_t at = range.begin % BlockSize;
    uint8_t *bits = isWritten ? block.written : block.accessed;
    if (at == 0 && range.size() >= BlockSize) {
      size = BlockSize;
      __builtin_memcpy(block.old, old, BlockSize);
      std::fill_n(bits, sizeof(Bits), UINT8_MAX);
      continue;
    }
    size = std::min(range.size(), LineSize - at % LineSize);
    copyShort(block.old + at, old, size);
    bits += at / LineSize * 8;
    store(bits, load(bits) | byteMask(at % LineSize, size));
  }
}

void Packer::addSum(Range integer, uint64_t delta) {
  Block &block = blockOf(integer.begin);
  const size_t at = integer.begin % BlockSize;
  if (byteMask(at % LineSize, integer.size()) & ~block.held(at & -LineSize)) {
    sums.push({delta, makeHeader(integer.begin, integer.size())});
    return;
  }
  // A later plain write has saved a value that includes the sum.
  uint64_t before = load(block.old + at) - delta;
  std::memcpy(block.old + at, &before, integer.size());
}

void Packer::add(const char *begin, char *end) {
  while ((end = addWords(begin, end)) != begin) {
    const Record record = Record::endingAt(end);
    const bool isWritten = isOfWrittenBytes(end);
    if (record.kind == Record::Bytes) {
      addBytes(record.range, record.payload, isWritten);
    } else {
      record.forEachRun(
          [&](Range run, const char *old) { addBytes(run, old, isWritten); });
      record.forEachSum(
          [&](Range integer, uint64_t delta) { addSum(integer, delta); });
    }
    end = record.start;
  }
}

//===----------------------------------------------------------------------===//
// The comparison
//===----------------------------------------------------------------------===//

/// Returns a bit for each byte in which two lines differ.
static uint64_t differences(const char *a, const char *b) {
  uint64_t bits = 0;
#ifdef __SSE2__
  for (size_t at = 0; at != LineSize; at += sizeof(__m128i))
    bits |= uint64_t(_mm_movemask_epi8(
                _mm_cmpeq_epi8(load<__m128i>(a + at), load<__m128i>(b + at))))
            << at;
  return ~bits;
#else
  for (size_t at = 0; at != LineSize; at += 8)
    bits |= nonzeroBytes(load(a + at) ^ load(b + at)) << at;
  return bits;
#endif
}

[[gnu::always_inline]] inline void Packer::keepLine(uintptr_t line,
                                                    const char *old,
                                                    uint64_t held,
                                                    uint64_t written) {
  const uint64_t changed =
      held & differences(old, reinterpret_cast<const char *>(line));
  const uint64_t changedWords = oneForEachNonzeroByte(changed);
  const uint64_t kept = changed | (held & written & changedWords * UINT8_MAX);
  // The product's top byte is the sum of all bytes.
  if (changedWords * 0x0101010101010101 >> 56 >= MinWordsOfLine) {
    LineRecord &record = lines.pushUnset();
    __builtin_memcpy(record.bytes, old, LineSize);
    record.mask = kept;
    record.header = makeHeader(line, held == UINT64_MAX);
    return;
  }
  for (uint64_t left = changedWords; left != 0; left &= left - 1) {
    const size_t at = __builtin_ctzll(left);
    words.push({load(old + at), makeHeader(line + at, kept >> at & UINT8_MAX)});
  }
}

/// Returns a bit for each byte of \p line that is not in \p set.
template <class Set> static uint64_t outside(const Set &set, uintptr_t line) {
  uint64_t bits = 0;
  set.forEachGap({line, line + LineSize}, [&](Range gap) {
    bits |= byteMask(gap.begin - line, gap.size());
  });
  return bits;
}

static uint64_t unpreserved(uintptr_t line) {
  PreservedRanges::Reader preserved;
  uint64_t bits = 0;
  for (size_t at = 0; at != LineSize; at += 8)
    bits |= preserved->maskOfWord(line + at) << at;
  return ~bits;
}

void Packer::keepSums(const RangeSet &exempt, const RangeSet &watched) {
  std::sort(sums.begin(), sums.end(),
            [](WordRecord a, WordRecord b) { return a.header < b.header; });
  size_t kept = 0;
  for (WordRecord sum : sums)
    if (kept != 0 && sums[kept - 1].header == sum.header)
      sums[kept - 1].payload += sum.payload;
    else
      sums[kept++] = sum;
  sums.truncate(kept);

  sums.eraseIf([&](WordRecord sum) {
    const uintptr_t address = addressIn(sum.header), line = address & -LineSize;
    const size_t size = sum.header >> abi::TagShift;
    // An older value of the whole integer undoes the additions too.
    uint64_t bytes = byteMask(address - line, size) & outside(exempt, line) &
                     ~blockOf(address).held(line % BlockSize);
    if (aroundPreserved)
      bytes &= unpreserved(line);
    if (bytes == 0 || sum.payload << (64 - 8 * size) == 0)
      return true;
    if (Range word = {address & -8, address + size}; watched.overlaps(word))
      watch(word);
    return false;
  });
}

Changes Packer::finish(const RangeSet &exempt, const RangeSet &watched) {
  const bool hasPreserved = aroundPreserved;
  for (const Block &block : blocks) {
    const Range bytes = {block.address(), block.address() + BlockSize};
    const bool hasExempt = exempt.overlaps(bytes);
    const size_t before = words.size() + lines.size();
    for (size_t at = 0; at != BlockSize; at += LineSize) {
      uint64_t held = block.held(at);
      if (held != 0 && hasExempt)
        held &= outside(exempt, bytes.begin + at);
      if (held != 0 && hasPreserved)
        held &= unpreserved(bytes.begin + at);
      if (held != 0)
        keepLine(bytes.begin + at, block.old + at, held,
                 load(block.written + at / 8));
    }
    if (words.size() + lines.size() != before && watched.overlaps(bytes))
      watch(bytes);
  }
  if (!sums.empty())
    keepSums(exempt, watched);
  return {{words.begin(), words.size()},
          {lines.begin(), lines.size()},
          {sums.begin(), sums.size()}};
}

void Packer::release() {
  blocks.release();
  index.release();
  words.release();
  sums.release();
  lines.release();
}

} // namespace ckpt::rt
