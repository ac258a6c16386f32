// The ranges that ckpt_preserve has been given. There may be very many, among
// the bytes that regions write, so a test takes constant time: a hash table has
// each page that holds any, and a page that is partly preserved has a count for
// each byte.
#ifndef CKPT_RUNTIME_REGIONS_LOG_PRESERVED_RANGES_H
#define CKPT_RUNTIME_REGIONS_LOG_PRESERVED_RANGES_H

#include "regions/log/record.h"
#include "support/address_map.h"

#include <array>
#include <pthread.h>

namespace ckpt::rt {

class PreservedRanges {
public:
  /// Holds the process's ranges still while it lives.
  class Reader {
  public:
    Reader();
    ~Reader();
    Reader(const Reader &) = delete;
    Reader &operator=(const Reader &) = delete;

    const PreservedRanges &operator*() const { return all; }
    const PreservedRanges *operator->() const { return &all; }

  private:
    bool isLocked;
  };

  /// Gives the range that starts at `range.begin` a new size, which is zero to
  /// remove it. Calls onFirstOrLast(isEmpty) if that changes whether there are
  /// any.
  static void set(Range range, void (*onFirstOrLast)(bool));

  /// Returns a bit for each preserved byte of the aligned word at \p address.
  uint64_t maskOfWord(uintptr_t address) const {
    const Page *page = pageOf(address);
    if (!page || page->wholeRanges != 0)
      return page ? UINT8_MAX : 0;
    return nonzeroBytes(load(countsAt(*page, address)));
  }

  /// Returns false only if none of the \p size bytes, at most 8, is preserved.
  bool mayHold(uintptr_t address, size_t size) const {
    if (address % PageSize > PageSize - size)
      return true;
    const Page *page = pageOf(address);
    return page && (page->wholeRanges != 0 ||
                    load(countsAt(*page, address)) << (64 - 8 * size) != 0);
  }

  /// Encloses all ranges that there have been since there were none.
  Range hull() const { return enclosing; }

  bool overlaps(Range range) const {
    return range.begin + lengthOfRun(range, false) != range.end;
  }

  /// Calls \p visit on each maximal part of \p range that is not preserved.
  template <class Visitor> void forEachGap(Range range, Visitor visit) const {
    while ((range.begin += lengthOfRun(range, true)) != range.end) {
      Range gap = {range.begin, range.begin + lengthOfRun(range, false)};
      visit(gap);
      range.begin = gap.end;
    }
  }

  void addTo(RangeSet &set) const;

private:
  struct Page {
    uint32_t wholeRanges, partRanges;
    uint32_t counts; ///< An index, if `partRanges` is not zero.
  };
  /// A word may be read from any byte of a page.
  using Counts = std::array<uint8_t, PageSize + 8>;

  static uintptr_t keyOf(uintptr_t address) { return address | (PageSize - 1); }
  const Page *pageOf(uintptr_t address) const {
    return pages.find(keyOf(address));
  }
  uint8_t *countsAt(const Page &page, uintptr_t address) const {
    return counts[page.counts].data() + address % PageSize;
  }
  /// Counts the bytes at the start of \p range that are preserved, or are not.
  size_t lengthOfRun(Range range, bool isPreserved) const;
  void count(Range range, int change);

  static PreservedRanges all;

  Range enclosing;
  AddressMap<size_t> sizes;
  AddressMap<Page> pages;
  Array<Counts> counts;
  Array<uint32_t> spareCounts;
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  volatile bool isChanging = false;
};

} // namespace ckpt::rt

#endif
