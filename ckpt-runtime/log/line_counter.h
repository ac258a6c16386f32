// A cheap lower bound on the number of distinct cache lines that were touched.
#ifndef CKPT_RUNTIME_LOG_LINE_COUNTER_H
#define CKPT_RUNTIME_LOG_LINE_COUNTER_H

#include "log/record.h"

namespace ckpt::rt {

/// Lines share the bits of a fixed bitmap, so it may count two of them as one.
class LineCounter {
public:
  void add(const char *begin, char *end) {
    if (seen.empty())
      seen.assign(Bits / 64, 0);
    uint64_t *words = seen.begin();
    size_t found = 0;
    forEachRecord(begin, end, [&](const Record &record) {
      for (uintptr_t line = record.range.begin / LineSize;
           line * LineSize < record.range.end; ++line) {
        uint64_t &word = words[line % Bits / 64];
        uint64_t bit = uint64_t(1) << line % 64;
        if (!(word & bit)) {
          word |= bit;
          ++found;
        }
      }
    });
    lines += found;
  }

  size_t count() const { return lines; }
  size_t bytesInUse() const { return seen.bytes(); }

  void clear() {
    seen.clear();
    lines = 0;
  }
  void release() { seen.release(); }

private:
  static constexpr size_t Bits = size_t(1) << 21;

  Array<uint64_t> seen;
  size_t lines = 0;
};

} // namespace ckpt::rt

#endif
