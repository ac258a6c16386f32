// A set of addresses, built from ranges and then queried.
#ifndef CKPT_RUNTIME_SUPPORT_RANGE_SET_H
#define CKPT_RUNTIME_SUPPORT_RANGE_SET_H

#include "support/pages.h"

#include <cstdint>

namespace ckpt::rt {

/// AArch64 ignores the top byte of a pointer, so a program may keep a tag
/// there. The runtime compares and records addresses without it.
constexpr uintptr_t untagged(uintptr_t pointer) {
#ifdef __aarch64__
  return pointer << 8 >> 8;
#else
  return pointer;
#endif
}

/// Returns \p pointer as a word, with any tag.
inline uintptr_t asWord(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

inline uintptr_t addressOf(const void *pointer) {
  return untagged(asWord(pointer));
}

struct Range {
  uintptr_t begin = 0, end = 0;

  static Range of(const void *address, size_t size) {
    return {addressOf(address), addressOf(address) + size};
  }
  size_t size() const { return end - begin; }
  bool contains(Range other) const {
    return begin <= other.begin && other.end <= end;
  }
  Range intersect(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(Range other) const {
    return begin < other.end && other.begin < end;
  }
  Range join(Range other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }

  /// Calls \p visit on each maximal part of \p range that is not in this one.
  template <class Visitor> void forEachGap(Range range, Visitor visit) const {
    if (range.begin < begin)
      visit(Range{range.begin, std::min(range.end, begin)});
    if (end < range.end)
      visit(Range{std::max(range.begin, end), range.end});
  }
};

/// A hull is one range that encloses several, with the gaps between them. These
/// two together enclose a set, which gives a quick test for being outside it.
/// Either may be empty.
struct Hulls {
  Range low, high;

  void addHigh(Range range) {
    high = high.size() == 0 ? range : high.join(range);
  }
};

class RangeSet {
public:
  void add(Range range) {
    if (range.begin < range.end)
      ranges.push(range);
  }

  /// Sorts and merges the ranges. Call this between the last add() and the
  /// first query.
  void seal() {
    if (ranges.size() < 2)
      return;
    std::sort(ranges.begin(), ranges.end(),
              [](Range a, Range b) { return a.begin < b.begin; });
    size_t last = 0;
    for (Range range : ranges) {
      if (range.begin <= ranges[last].end)
        ranges[last].end = std::max(ranges[last].end, range.end);
      else
        ranges[++last] = range;
    }
    ranges.truncate(last + 1);
  }

  bool overlaps(Range range) const {
    const Range *next = firstEndingAfter(range.begin);
    return next != ranges.end() && next->begin < range.end;
  }

  /// Returns the two hulls on either side of the widest gap. The low hull is
  /// empty if there is no gap.
  Hulls hulls() const {
    if (ranges.empty())
      return {};
    Hulls best = {{}, {ranges[0].begin, ranges.back().end}};
    for (size_t i = 1, widest = 0; i < ranges.size(); ++i)
      if (size_t gap = ranges[i].begin - ranges[i - 1].end; gap > widest) {
        widest = gap;
        best.low = {ranges[0].begin, ranges[i - 1].end};
        best.high.begin = ranges[i].begin;
      }
    return best;
  }

  /// Calls \p visit on each maximal part of \p range that is not in the set.
  template <class Visitor> void forEachGap(Range range, Visitor visit) const {
    for (const Range *next = firstEndingAfter(range.begin);
         next != ranges.end() && next->begin < range.end; ++next) {
      if (range.begin < next->begin)
        visit(Range{range.begin, next->begin});
      range.begin = next->end;
    }
    if (range.begin < range.end)
      visit(range);
  }

  bool empty() const { return ranges.empty(); }
  void clear() { ranges.clear(); }
  void release() { ranges.release(); }

private:
  const Range *firstEndingAfter(uintptr_t address) const {
    return std::partition_point(ranges.begin(), ranges.end(),
                                [=](Range r) { return r.end <= address; });
  }

  Array<Range> ranges;
};

} // namespace ckpt::rt

#endif
