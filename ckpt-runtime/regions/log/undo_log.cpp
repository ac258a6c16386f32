// Appends records, and keeps track of the segments that they belong to.

#include "regions/log/undo_log.h"

#include "support/failure.h"

#include <cassert>
#include <cstring>

__thread ckpt::abi::Log __ckpt_log __attribute__((tls_model("initial-exec")));

namespace ckpt::rt {

constexpr UndoLog::TagTable UndoLog::WrittenTags = [] {
  TagTable table = {};
  for (size_t size = 1; size <= abi::MaxShortBackup; ++size)
    table.of[size] = abi::tagOf(size, /*isWritten=*/true);
  return table;
}();

void UndoLog::appendWord(uint64_t payload, uint64_t header) {
  reserve(sizeof(WordRecord));
  store(__ckpt_log.cursor, WordRecord{payload, header});
  __ckpt_log.cursor += sizeof(WordRecord);
}

/// Appends a Long record, for which there must be room, and returns the place
/// of its bytes. A large copy gets the same offset within a cache line as the
/// original, because some processors copy fifteen times slower if the two are a
/// few bytes apart within a page.
char *UndoLog::startLong(Range range, bool isWritten) {
  char *start = __ckpt_log.cursor;
  size_t lead = (range.begin - reinterpret_cast<uintptr_t>(start)) &
                (alignmentFor(range) - 1);
  __ckpt_log.cursor = finishLongRecord(start, lead, range, isWritten);
  return start + lead;
}

void UndoLog::append(Range range, bool isWritten) {
  reserve(longRecordSize(alignmentFor(range) - 1 + range.size()));
  std::memcpy(startLong(range, isWritten),
              reinterpret_cast<const void *>(range.begin), range.size());
}

static void checkSize(Range range) {
  if (range.size() >> abi::TagShift)
    fail("cannot back up %zu bytes at %#zx: no object is that large",
         range.size(), range.begin);
}

void UndoLog::backupLong(Range range, bool isWritten) {
  checkSize(range);
  Range rest = hasState(abi::Busy) ? covered.trim(range) : range;
  if (rest.size() != 0 &&
      !(backUpElsewhere && backUpElsewhere(rest, isWritten)))
    append(rest, isWritten);
  if (range.size() >= CoveredRanges::MinSize)
    remember(range);
}

/// The log must hold all of \p range already.
void UndoLog::remember(Range range) {
  markBusy();
  covered.add(range);
}

/// Returns the record that gathers the old bytes of the line at \p address.
inline char *UndoLog::lineRecordFor(uintptr_t address) {
  uint32_t &place =
      filter.recordsOfPage(address)[address % PageSize / LineSize];
  char *base = __ckpt_log.base;
  if (place != 0)
    return base + size_t(place) * 8 - sizeof(LineRecord);
  char *start = __ckpt_log.cursor;
  store(start + LineSize,
        WordRecord{0, makeHeader(address & ~(LineSize - 1), WrittenLineTag)});
  __ckpt_log.cursor = start + sizeof(LineRecord);
  filteredUpTo += sizeof(LineRecord);
  place = filteredUpTo / 8 <= UINT32_MAX ? filteredUpTo / 8 : 0;
  return start;
}

/// Saves those bytes of the word at \p address that \p wanted selects, and that
/// are not marked. They may join an older Line record, since no later record
/// covers them.
template <class Word>
inline void UndoLog::saveUnmarked(uintptr_t address, char *shadow,
                                  Word wanted) {
  Word marks = load<Word>(shadow), fresh = wanted & ~marks;
  if (fresh == 0)
    return;
  store<Word>(shadow, marks | fresh);
  char *record = lineRecordFor(address);
  char *old = record + address % LineSize, *mask = record + LineSize;
  Word now = load<Word>(reinterpret_cast<void *>(address));
  store<Word>(old, (load<Word>(old) & ~fresh) | (now & fresh));
  store(mask, load(mask) | bitForEachByte(fresh) << address % LineSize);
}

/// Most calls come from inlined code that has met a first write.
void UndoLog::backupFiltered(Range range, bool isWritten) {
  static_assert(3 * sizeof(LineRecord) <= abi::LogSlack);
  size_t size = range.size();
  char *shadow =
      size - 1 < abi::MaxShortBackup ? filter.writableShadow(range) : nullptr;
  if (!shadow || !isWritten || filteredUpTo != used() ||
      __ckpt_log.cursor >= __ckpt_log.limit)
    return backupFilteredSlowly(range, isWritten);
  // A wider load would have to wait for a store to the word beside it.
  if (size == 4 && range.begin % 4 == 0)
    return saveUnmarked(range.begin, shadow, UINT32_MAX);

  size_t skipped = range.begin % 8;
  uint64_t wanted = UINT64_MAX << 8 * skipped;
  shadow -= skipped;
  for (uintptr_t at = range.begin - skipped; at < range.end;
       at += 8, shadow += 8, wanted = UINT64_MAX) {
    if (range.end - at < 8)
      wanted &= byteMask(0, 8 * (range.end - at));
    saveUnmarked(at, shadow, wanted);
  }
}

[[gnu::noinline]] void UndoLog::backupFilteredSlowly(Range range,
                                                     bool isWritten) {
  checkSize(range);
  if (range.size() == 0)
    return;
  updateFilter();
  Range rest = filter.trim(range);
  if (rest.size() != 0) {
    if (!appendShort(rest, isWritten))
      append(rest, isWritten);
    filteredUpTo = used();
  } else if (range.size() > abi::MaxShortBackup ||
             filter.writableShadow(range)) {
    return;
  }
  // Marking a range again writes its shadow, where inlined code can see it.
  mark(rest.size() != 0 ? rest : range);
}

void UndoLog::recordReplaced(Range integer, uint64_t old) {
  appendWord(old, makeHeader(integer.begin,
                             abi::tagOf(integer.size(), /*isWritten=*/false)));
}

void UndoLog::recordAdded(Range integer, uint64_t old, uint64_t delta) {
  unsigned tag = AddedTag + __builtin_ctzll(integer.size());
  reserve(sizeof(AddedRecord));
  // The subtraction must find the whole integer as the addition left it, unless
  // an older record will overwrite it all.
  if (__ckpt_log.filter && !filter.isMarked(integer))
    filter.unmark(integer);
  store(__ckpt_log.cursor,
        AddedRecord{old, delta, makeHeader(integer.begin, tag)});
  __ckpt_log.cursor += sizeof(AddedRecord);
}

// A stamp lets forget() see that a block has no record: because the filter has
// marked it all its life, or because the log has not changed at all.
static uint64_t markedStamp(uint64_t generation) { return generation << 1 | 1; }
static uint64_t positionStamp(uint64_t epoch, size_t offset) {
  return epoch >> 24 || offset >> 40 ? 0 : epoch << 40 | offset | 2;
}

uint64_t UndoLog::noteNewBlock(Range block) {
  if (!hasState(abi::Filtering)) {
    if (block.size() >= CoveredRanges::MinSize)
      remember(block);
    return positionStamp(epoch, used());
  }
  updateFilter();
  newBytes += block.size();
  if (char *shadow = filter.writableShadow(block))
    std::memset(shadow, WriteFilter::Marked, block.size());
  else if (!mark(block)) {
    newBytes -= block.size();
    return 0;
  }
  return markedStamp(generation);
}

void UndoLog::forget(Range block, uint64_t stamp) {
  markBusy();
  bool isFiltering = hasState(abi::Filtering);
  if (isFiltering)
    updateFilter();
  // The next object at this address may be one that a rollback must restore.
  if (!covered.empty())
    covered.remove(block);

  if (isFiltering && stamp == markedStamp(generation)) {
    newBytes -= block.size();
    if (char *shadow = filter.writableShadow(block))
      return void(std::memset(shadow, 0, block.size()));
  } else if (isFiltering || stamp == 0 ||
             stamp != positionStamp(epoch, used())) {
    appendWord(block.size(), makeHeader(block.begin, FreedTag));
    freedUpTo = used();
    if (hasState(abi::Filtering))
      filteredUpTo = used();
  }
  if (__ckpt_log.filter)
    filter.unmark(block);
}

void UndoLog::forgetInAllSegments(Range block) {
  forget(block, /*stamp=*/0);
  freed.cancelRecords(__ckpt_log.base, __ckpt_log.cursor);
}

void UndoLog::indexSavedBytes() {
  // A few scans of the log are cheaper than the index, and take no memory.
  constexpr size_t MaxScans = 8;
  if (++saved.requests <= MaxScans)
    return;
  if (saved.upTo == 0)
    saved.lines.fold(__ckpt_log.base, __ckpt_log.cursor);
  else
    saved.lines.add(__ckpt_log.base + saved.upTo, __ckpt_log.cursor);
  saved.upTo = used();
  // Bytes that joined one of those records later would be missed.
  if (__ckpt_log.filter)
    filter.closeRecords();
}

void UndoLog::pushSegment() {
  markBusy();
  reserve(sizeof(WordRecord));
  uint64_t outer = __ckpt_log.state;
  appendWord(outer, makeHeader(0, abi::RegionStart));
  segmentStarts.push(used());
  covered.clear();
  __ckpt_log.state = ((outer | abi::StateFlags) + 1) | abi::Open | abi::Nested |
                     abi::Busy |
                     (outer & abi::Observed ? abi::Observed | abi::Guarded : 0);
}

/// Marks the innermost region busy, and finds the starts of the nested regions
/// that inlined code has opened, which left only a RegionStart record each.
void UndoLog::findSegments() {
  __ckpt_log.state |= abi::Busy;
  size_t known = segmentStarts.size();
  if (known == nesting())
    return;
  covered.clear();
  for (char *end = __ckpt_log.cursor; segmentStarts.size() != nesting();
       end = Record::endingAt(end).start)
    if (startsRegion(end))
      segmentStarts.push(end - __ckpt_log.base);
  std::reverse(segmentStarts.begin() + known, segmentStarts.end());
}

uint64_t &UndoLog::stateOf(size_t level) const {
  return level == segmentStarts.size()
             ? __ckpt_log.state
             : *reinterpret_cast<uint64_t *>(__ckpt_log.base +
                                             segmentEnd(level));
}

/// The outer region inherits the covered ranges and the filter: what the inner
/// one need not save again, it need not either.
void UndoLog::mergeSegment() {
  assert(hasState(abi::Busy) && !segmentStarts.empty() &&
         "only a busy nested region has a known segment");
  char *start = innermostSegment();
  __ckpt_log.state = stateOf(segmentStarts.size() - 1) | abi::Busy |
                     (__ckpt_log.state & (abi::Guarded | abi::Filtering));
  store(start - 8, makeHeader(0, abi::Skip));
  segmentStarts.pop();
}

void UndoLog::dropSegment() {
  assert(hasState(abi::Busy) && !segmentStarts.empty() &&
         "only a busy nested region has a known segment");
  bool hadFilter = hasState(abi::Filtering);
  size_t outer = segmentStarts.size() - 1;
  __ckpt_log.state = stateOf(outer) | abi::Busy;
  __ckpt_log.cursor = __ckpt_log.base + segmentEnd(outer);
  segmentStarts.pop();
  counted = std::min(counted, used());
  saved.upTo = std::min(saved.upTo, used());
  freedUpTo = std::min(freedUpTo, used());
  published = std::min(published, used());
  covered.clear();
  ++epoch;
  if (hadFilter)
    clearFilter();
}

void UndoLog::release() {
  buffer.release();
  segmentStarts.release();
  filter.release();
  freed.release();
  folder.release();
  saved.lines.release();
  touched.release();
}

} // namespace ckpt::rt
