// Keeps the log within its budget: a fixed amount, plus an allowance for each
// cache line that it covers. Each time that the log is full, it drops the
// records of bytes that were saved already, and a region that has many records
// for each line starts to use the first-write filter. Only if the budget is
// still used up is each segment folded into one record for each line.

#include "regions/log/undo_log.h"

#include "support/stats.h"

#include <cassert>
#include <cstring>

namespace ckpt::rt {

/// With the folder's tables, which take under two lines for each line, these
/// stay within the promised 4 MiB plus eight times the lines touched.
constexpr size_t FixedBudget = size_t(3) << 20, BudgetPerLine = 4 * LineSize;
constexpr size_t FixedShadow = size_t(1) << 19, ShadowPerLine = 2 * LineSize;

/// Appending is cheapest for as long as the log stays in the cache and touches
/// no new page. So a thread's first long region looks for repeated writes after
/// FirstLimit bytes. Later regions may first fill the budget that the previous
/// one reached, up to MaxKeptLimit.
constexpr size_t FirstLimit = size_t(1) << 20, MaxKeptLimit = size_t(8) << 20;

/// Filtering pays if a segment has this much of the log to itself, and the log
/// has more bytes for each line than the filter would leave it with.
constexpr size_t MinFilteredSegment = FirstLimit / 4,
                 DenseBytesPerLine = 3 * LineSize / 2;

/// A log this long is written once and is never in the cache, so its page
/// faults are most of its cost.
constexpr size_t MinHugeLog = size_t(8) << 20;

static size_t budgetFor(size_t lines) {
  return FixedBudget + BudgetPerLine * lines;
}

void UndoLog::prepare() {
  if (__ckpt_log.base)
    return;
  setLimit(FirstLimit);
  store(buffer.data(), WordRecord{abi::Idle, makeHeader(0, abi::RegionStart)});
}

void UndoLog::setLimit(size_t bytes) {
  size_t offset = used();
  buffer.growTo(sizeof(WordRecord) + bytes + abi::LogSlack);
  if (bytes >= MinHugeLog)
    buffer.preferHugePages();
  __ckpt_log.base = buffer.data() + sizeof(WordRecord);
  __ckpt_log.cursor = __ckpt_log.base + offset;
  __ckpt_log.limit = __ckpt_log.base + bytes;
}

void UndoLog::reset() {
  __ckpt_log.cursor = __ckpt_log.base;
  covered.clear();
  freedUpTo = saved.upTo = saved.requests = published = 0;
  if (hasState(abi::Filtering))
    clearFilter();
  if (!touched.empty()) {
    setLimit(std::min(budgetFor(touched.count()), MaxKeptLimit));
    touched.clear();
    counted = 0;
  }
}

size_t UndoLog::countLines() {
  touched.add(__ckpt_log.base + counted, __ckpt_log.cursor);
  counted = used();
  return touched.count();
}

void UndoLog::makeRoom(size_t size) {
  markBusy();
  assert(segmentStarts.size() == nesting() && "each open region has a segment");
  if (published != 0)
    return setLimit(2 * used() + size + FirstLimit);
  // A few long copies are not worth counting.
  if (size > abi::LogSlack && used() + size <= FixedBudget)
    return setLimit(std::min(FixedBudget, used() + size + FirstLimit));

  size_t before = used();
  if (size_t level = filteringLevel(); level != NoLevel)
    filterRecords(level);
  if (used() != before)
    stats::noteCompaction(before + filter.bytesInUse());
  size_t lines = countLines();
  if (used() >= DenseBytesPerLine * lines)
    startFiltering();

  // Each round must leave a good share free, or rounds would come too often.
  size_t budget = budgetFor(std::max(lines, size / LineSize));
  if (used() + size > budget / 8 * 7)
    compact();
  size_t needed = used() + size;
  setLimit(std::clamp(budget, needed / 8 * 9 + abi::LogSlack,
                      needed / 2 * 3 + FirstLimit));
  assert(__ckpt_log.limit - __ckpt_log.cursor >= ptrdiff_t(size) &&
         "the record must fit");
}

/// Removes the needless records that segment \p level has beyond \p from, and
/// returns where the segment then ends.
template <class Predicate>
size_t UndoLog::dropRecords(size_t level, size_t from, Predicate isNeedless) {
  assert(from <= segmentEnd(level) && "the offset is beyond the segment");
  char *begin = __ckpt_log.base + from;
  char *end = __ckpt_log.base + segmentEnd(level);
  // The records that stay are packed between `kept` and the segment's end.
  char *kept = end;
  forEachRecord(begin, end, [&](const Record &record) {
    if (size_t length = end - record.start; !isNeedless(record)) {
      kept -= length;
      if (kept != record.start && length == sizeof(WordRecord))
        store(kept, load<WordRecord>(record.start));
      else if (kept != record.start)
        std::memmove(kept, record.start, length);
    }
    end = record.start;
  });

  if (size_t dropped = kept - begin) {
    std::memmove(begin, kept, __ckpt_log.cursor - kept);
    __ckpt_log.cursor -= dropped;
    for (size_t inner = level; inner < segmentStarts.size(); ++inner)
      segmentStarts[inner] -= dropped;
    counted = std::min(counted, from);
    saved.upTo = std::min(saved.upTo, from);
    freedUpTo = std::min(freedUpTo, used());
    ++epoch;
  }
  return segmentEnd(level);
}

void UndoLog::compact() {
  char *base = __ckpt_log.base;
  const size_t levels = segmentStarts.size() + 1, owner = filteringLevel();
  size_t from = 0, to = 0, scratch = 0;
  for (size_t level = 0; level < levels; ++level) {
    size_t end = segmentEnd(level), length = end - from;
    if (freedUpTo > from)
      freed.cancelRecords(base + from, base + end);
    folder.fold(base + from, base + end);
    scratch = std::max(scratch, folder.bytesInUse());

    // Records that are spread thinly take less room as they are.
    if (folder.resultBytes() < length) {
      folder.writeResult(base + to);
      to += folder.resultBytes();
    } else {
      std::memmove(base + to, base + from, length);
      to += length;
    }
    if (level == owner)
      filteredUpTo = to;
    if (level + 1 != levels) {
      std::memmove(base + to, base + end, sizeof(WordRecord));
      from = end + sizeof(WordRecord);
      segmentStarts[level] = to += sizeof(WordRecord);
    }
  }
  stats::noteCompaction(used() + scratch + filter.bytesInUse());
  __ckpt_log.cursor = base + to;
  counted = to;
  freedUpTo = saved.upTo = 0;
  ++epoch;
  filter.closeRecords();
}

size_t UndoLog::filteringLevel() const {
  size_t level = segmentStarts.size();
  while (level != NoLevel && !(stateOf(level) & abi::Filtering))
    --level;
  return level;
}

/// Gives the filter to the innermost region that is long. It never passes to a
/// region further out than one that has it, whose code may still be testing it.
void UndoLog::startFiltering() {
  size_t level = segmentStarts.size();
  for (;; --level) {
    if (level == NoLevel || (stateOf(level) & abi::Filtering))
      return;
    if (segmentEnd(level) - segmentStart(level) >= MinFilteredSegment)
      break;
  }
  __ckpt_log.filter = filter.open();
  if (!__ckpt_log.filter)
    return;
  if (filteringLevel() != NoLevel)
    clearFilter();
  stateOf(level) |= abi::Filtering;
  // To mark the bytes of its records would cost as much as saving them again.
  filteredUpTo = segmentEnd(level);
  if (level == segmentStarts.size())
    for (Range range : covered)
      mark(range);
}

/// Clears all marks. If a region further out is filtering, it starts afresh.
void UndoLog::clearFilter() {
  filter.clear();
  ++generation;
  newBytes = 0;
  size_t level = filteringLevel();
  filteredUpTo = level == NoLevel ? 0 : segmentEnd(level);
}

bool UndoLog::mark(Range range) {
  auto allowance = [&](size_t lines) {
    return FixedShadow + ShadowPerLine * (lines + newBytes / LineSize);
  };
  // The count may be out of date.
  return filter.mark(range, allowance(touched.count())) ||
         (counted != used() && filter.mark(range, allowance(countLines())));
}

void UndoLog::markRecords(size_t from, size_t to) {
  char *begin = __ckpt_log.base + from, *end = __ckpt_log.base + to;
  bool hasOthers = false;
  forEachRecord(begin, end, [&](const Record &record) {
    record.forEachRun([&](Range run, const char *) {
      if (!filter.markQuickly(run))
        mark(run);
    });
    hasOthers |= record.kind != Record::Bytes && record.kind != Record::Line;
  });
  // A write after a free or an atomic addition needs a new record, even if its
  // bytes were saved before.
  if (hasOthers)
    forEachRecord(begin, end, [&](const Record &record) {
      if (record.kind == Record::Freed)
        filter.unmark(record.range);
      record.forEachSum([&](Range sum, uint64_t) { filter.unmark(sum); });
    });
}

void UndoLog::filterRecords(size_t level) {
  size_t from = filteredUpTo;
  filteredUpTo = dropRecords(level, from, [&](const Record &record) {
    if (!record.isBackup())
      return record.kind != Record::Freed;
    WriteFilter::Marks marks = filter.marksIn(record.range);
    // The marked part of a record that stays may be a new block.
    generation += marks == WriteFilter::Marks::Some;
    return marks == WriteFilter::Marks::All;
  });
  markRecords(from, filteredUpTo);
}

} // namespace ckpt::rt
