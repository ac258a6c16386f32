#include "regions/log/preserved_ranges.h"

#include "support/failure.h"

#include <sys/single_threaded.h>

namespace ckpt::rt {

PreservedRanges PreservedRanges::all;

[[noreturn]] static void failInHandler() {
  fail("a signal handler rolled back or changed the preserved ranges while its "
       "thread was changing them");
}

PreservedRanges::Reader::Reader() : isLocked(!__libc_single_threaded) {
  if (isLocked ? pthread_rwlock_rdlock(&all.lock) != 0 : all.isChanging)
    failInHandler();
}

PreservedRanges::Reader::~Reader() {
  if (isLocked)
    pthread_rwlock_unlock(&all.lock);
}

void PreservedRanges::set(Range range, void (*onFirstOrLast)(bool)) {
  if (pthread_rwlock_wrlock(&all.lock) != 0)
    failInHandler();
  all.isChanging = true;
  bool wasEmpty = all.sizes.empty();
  if (const size_t *size = all.sizes.find(range.begin)) {
    all.count({range.begin, range.begin + *size}, -1);
    all.sizes.erase(range.begin);
  }
  if (range.size() != 0) {
    all.sizes[range.begin] = range.size();
    all.count(range, 1);
    all.enclosing = wasEmpty ? range : all.enclosing.join(range);
  }
  if (wasEmpty != all.sizes.empty())
    onFirstOrLast(!wasEmpty);
  all.isChanging = false;
  pthread_rwlock_unlock(&all.lock);
}

void PreservedRanges::count(Range range, int change) {
  for (size_t size; range.begin != range.end; range.begin += size) {
    size = std::min(range.size(), PageSize - range.begin % PageSize);
    Page &page = pages[keyOf(range.begin)];
    if (size == PageSize) {
      page.wholeRanges += change;
    } else {
      if (page.partRanges == 0 && spareCounts.empty()) {
        spareCounts.push(counts.size());
        counts.push({});
      }
      if (page.partRanges == 0)
        page.counts = spareCounts.pop();
      uint8_t *first = countsAt(page, range.begin);
      for (uint8_t *byte = first; byte != first + size; ++byte) {
        *byte += change;
        if (*byte == 0 && change > 0)
          fail("ckpt_preserve was given more than %d ranges that overlap",
               UINT8_MAX);
      }
      page.partRanges += change;
      if (page.partRanges == 0)
        spareCounts.push(page.counts);
    }
    if (page.wholeRanges == 0 && page.partRanges == 0)
      pages.erase(keyOf(range.begin));
  }
}

size_t PreservedRanges::lengthOfRun(Range range, bool isPreserved) const {
  uintptr_t at = range.begin;
  while (at != range.end) {
    uintptr_t end = std::min(range.end, keyOf(at) + 1);
    const Page *page = pageOf(at);
    if (page && page->wholeRanges == 0) {
      for (const uint8_t *byte = countsAt(*page, at);
           at != end && (*byte != 0) == isPreserved; ++byte)
        ++at;
    } else if ((page != nullptr) == isPreserved) {
      at = end;
    }
    if (at != end)
      break;
  }
  return at - range.begin;
}

void PreservedRanges::addTo(RangeSet &set) const {
  sizes.forEach(
      [&](uintptr_t begin, size_t size) { set.add({begin, begin + size}); });
}

} // namespace ckpt::rt
