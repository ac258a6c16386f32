// A backup may cover bytes that were only read, and those may be on a read-only
// page, so nothing is written where it already stands. No library function does
// the copying: a sanitizer would object to a variable whose scope has ended.

#include "log/restore.h"

#include "log/record.h"

namespace ckpt::rt {
namespace {

template <class Word> void restoreWord(uintptr_t address, const char *old) {
  auto *target = reinterpret_cast<void *>(address);
  if (load<Word>(target) != load<Word>(old))
    store(target, load<Word>(old));
}

void restoreLine(uintptr_t address, const char *old) {
  using Vector [[gnu::vector_size(16)]] = uint64_t;
  auto *target = reinterpret_cast<char *>(address);
  Vector difference = {};
  for (size_t at = 0; at < LineSize; at += sizeof(Vector))
    difference |= load<Vector>(target + at) ^ load<Vector>(old + at);
  if ((difference[0] | difference[1]) == 0)
    return;
  for (size_t at = 0; at < LineSize; at += sizeof(Vector))
    store(target + at, load<Vector>(old + at));
}

/// Goes in aligned pieces, so that none crosses a page and none tears an atomic
/// variable.
void restoreBytes(Range range, const char *old) {
  for (uintptr_t at = range.begin; at != range.end;) {
    auto fits = [&](size_t size) {
      return at % size == 0 && range.end - at >= size;
    };
    const char *from = old + (at - range.begin);
    if (fits(LineSize)) {
      restoreLine(at, from);
      at += LineSize;
    } else if (fits(8)) {
      restoreWord<uint64_t>(at, from);
      at += 8;
    } else if (fits(4)) {
      restoreWord<uint32_t>(at, from);
      at += 4;
    } else if (fits(2)) {
      restoreWord<uint16_t>(at, from);
      at += 2;
    } else {
      restoreWord<uint8_t>(at, from);
      at += 1;
    }
  }
}

template <class Integer> void subtractAs(uintptr_t address, uint64_t delta) {
  __atomic_fetch_sub(reinterpret_cast<Integer *>(address), Integer(delta),
                     __ATOMIC_SEQ_CST);
}

void subtract(Range integer, uint64_t delta) {
  switch (integer.size()) {
  case 1:
    return subtractAs<uint8_t>(integer.begin, delta);
  case 2:
    return subtractAs<uint16_t>(integer.begin, delta);
  case 4:
    return subtractAs<uint32_t>(integer.begin, delta);
  default:
    return subtractAs<uint64_t>(integer.begin, delta);
  }
}

} // namespace

[[gnu::flatten]] void restore(const char *begin, char *end,
                              const RangeSet &exempt) {
  forEachRecord(begin, end, [&](const Record &record) {
    record.forEachRun([&](Range run, const char *old) {
      exempt.forEachGap(run, [&](Range part) {
        restoreBytes(part, old + (part.begin - run.begin));
      });
    });
    record.forEachSum([&](Range integer, uint64_t delta) {
      if (!exempt.overlaps(integer))
        subtract(integer, delta);
    });
  });
}

} // namespace ckpt::rt
