// Puts old bytes back.
#ifndef CKPT_RUNTIME_LOG_RESTORE_H
#define CKPT_RUNTIME_LOG_RESTORE_H

#include "log/record.h"

namespace ckpt::rt {

/// Undoes the records between \p begin and \p end, except in \p exempt.
void restore(const char *begin, char *end, const RangeSet &exempt);

/// Undoes the newest records for as long as they are Written ones that lie
/// outside \p exempt, and returns the end of the rest.
char *restoreWritten(const char *begin, char *end, const Hulls &exempt);

/// The same, for records of four or eight bytes that lie in \p free. Most
/// rollbacks need no more than this, and one comparison tests both the tag and
/// the address.
[[gnu::always_inline]] inline char *restoreWords(const char *begin, char *end,
                                                 Range free) {
  if (free.begin + 8 > free.end)
    return end;
  const size_t places = free.size() - 7;
  const uint64_t firstOfFour = makeHeader(free.begin, abi::WrittenTag + 4);
  constexpr size_t RecordSize = abi::shortRecordSize(8);
  for (; end != begin; end -= RecordSize) {
    uint64_t place = load(end - 8) - firstOfFour;
    if (place >= places)
      break;
    store(reinterpret_cast<void *>(free.begin + place),
          load<uint32_t>(end - RecordSize));
  }
  // Where sizes are mixed, a branch on them would often be mispredicted.
  for (; end != begin; end -= RecordSize) {
    uint64_t header = load(end - 8) - firstOfFour;
    uint64_t place = header & ~makeHeader(0, 4);
    if (place >= places)
      break;
    auto *target = reinterpret_cast<char *>(free.begin + place);
    size_t lastHalf = header >> abi::TagShift;
    store(target, load<uint32_t>(end - RecordSize));
    store(target + lastHalf, load<uint32_t>(end - RecordSize + lastHalf));
  }
  return end;
}

} // namespace ckpt::rt

#endif
