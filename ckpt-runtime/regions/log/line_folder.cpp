// Folding replays a rollback into copies of the lines instead of into the
// program, so the oldest value of each byte is the one that stays.

#include "regions/log/line_folder.h"

#include <cstring>

namespace ckpt::rt {

static uint64_t lineHeader(uintptr_t address, unsigned tag) {
  return makeHeader(address & ~(LineSize - 1), tag);
}

static bool holdsOldBytes(uint64_t header) {
  return header >> abi::TagShift == LineTag;
}

inline uint32_t &LineFolder::slotFor(uint64_t header) {
  size_t at = (header / LineSize * 0x9E3779B97F4A7C15) >>
              (__builtin_clzll(index.size()) + 1);
  while (index[at] != 0 && lines[index[at] - 1].header != header)
    at = (at + 1) & (index.size() - 1);
  return index[at];
}

[[gnu::noinline]] LineRecord &LineFolder::addLine(uint64_t header) {
  // The record of a line of sums starts with their old values.
  if (!holdsOldBytes(header))
    lines.push({{}, 0, 0});
  LineRecord &line = lines.push({{}, 0, header});
  slotFor(header) = lines.size();
  // A sparse index has few collisions, whose branches would be mispredicted.
  if (4 * lines.size() > index.size()) {
    index.assign(2 * index.size(), 0);
    for (size_t i = 0; i < lines.size(); ++i)
      if (lines[i].header != 0)
        slotFor(lines[i].header) = i + 1;
  }
  return line;
}

inline LineRecord &LineFolder::lineFor(uint64_t header) {
  uint32_t slot = slotFor(header);
  return slot != 0 ? lines[slot - 1] : addLine(header);
}

void LineFolder::addBytes(Range range, const char *old) {
  while (range.begin != range.end) {
    size_t offset = range.begin % LineSize;
    size_t size = std::min(range.size(), LineSize - offset);
    LineRecord &line = lineFor(lineHeader(range.begin, LineTag));
    line.mask |= byteMask(offset, size);
    std::memcpy(line.bytes + offset, old, size);
    range.begin += size;
    old += size;
  }
}

void LineFolder::addSum(Range integer, const char *old, uint64_t delta) {
  size_t offset = integer.begin % LineSize, width = integer.size();
  // A later plain write will put back a value that includes the sum.
  uint32_t slot = slotFor(lineHeader(integer.begin, LineTag));
  uint64_t mask = byteMask(offset, width);
  if (uint64_t known = slot ? lines[slot - 1].mask & mask : 0; known == mask) {
    // The sums of a team are in no order, so `old` may include others.
    char *value = lines[slot - 1].bytes + offset;
    uint64_t before = load(value) - delta;
    return void(std::memcpy(value, &before, width));
  } else if (known != 0) {
    return addBytes(integer, old);
  }

  LineRecord &sums =
      lineFor(lineHeader(integer.begin, AddedLineTag + __builtin_ctzll(width)));
  delta += load(reinterpret_cast<char *>(&sums) + offset);
  std::memcpy(sums.bytes + offset, &delta, width);
  std::memcpy((&sums - 1)->bytes + offset, old, width);
}

[[gnu::noinline]] char *LineFolder::addRecord(char *end) {
  Record record = Record::endingAt(end);
  record.forEachRun([&](Range run, const char *old) { addBytes(run, old); });
  record.forEachSum([&](Range integer, uint64_t delta) {
    addSum(integer, record.payload + (integer.begin - record.range.begin),
           delta);
  });
  return record.start;
}

template <class Word> bool LineFolder::addIfWord(char *end) {
  constexpr uint64_t TagAndAlignment = makeHeader(sizeof(Word) - 1, UINT8_MAX);
  auto [old, header] = load<WordRecord>(end - sizeof(WordRecord));
  if ((header & TagAndAlignment) !=
      makeHeader(0, abi::tagOf(sizeof(Word), /*isWritten=*/true)))
    return false;
  size_t offset = header % LineSize;
  LineRecord &line = lineFor(lineHeader(addressIn(header), LineTag));
  line.mask |= byteMask(offset, sizeof(Word));
  store(line.bytes + offset, Word(old));
  return true;
}

void LineFolder::fold(const char *begin, char *end) {
  lines.clear();
  index.assign(64, 0);
  add(begin, end);
}

void LineFolder::add(const char *begin, char *end) {
  while (end != begin)
    if (addIfWord<uint32_t>(end) || addIfWord<uint64_t>(end) ||
        addIfWord<uint8_t>(end))
      end -= sizeof(WordRecord);
    else
      end = addRecord(end);
}

bool LineFolder::holdsBytesIn(Range range) {
  for (size_t size; range.begin != range.end; range.begin += size) {
    size_t offset = range.begin % LineSize;
    size = std::min(range.size(), LineSize - offset);
    uint32_t slot = slotFor(lineHeader(range.begin, LineTag));
    if (slot != 0 && (lines[slot - 1].mask & byteMask(offset, size)))
      return true;
  }
  return false;
}

void LineFolder::writeResult(char *to) const {
  // Old bytes go first, and so are restored last: where a sum has them too,
  // they are from before it.
  for (bool oldBytes : {true, false})
    for (const LineRecord &line : lines)
      if (holdsOldBytes(line.header) == oldBytes) {
        store(to, line);
        to += sizeof line;
      }
}

void LineFolder::release() {
  lines.release();
  index.release();
}

} // namespace ckpt::rt
