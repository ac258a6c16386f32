#include "log/undo_log.h"

#include "support/failure.h"
#include "support/stats.h"

#include <cstring>

__thread ckpt::abi::Log __ckpt_log __attribute__((tls_model("initial-exec")));

namespace ckpt::rt {

/// The budget. With the counter's bitmap and the folder's tables, which take
/// under four lines for each line, it stays within the promised 4 MiB plus
/// eight times the lines touched.
constexpr size_t FixedBudget = size_t(3) << 20;
constexpr size_t BudgetPerLine = 4 * LineSize;

/// A long copy lies in its cache lines as the original does. Some processors
/// copy fifteen times slower if the two are a few bytes apart within a page.
void UndoLog::append(Range range) {
  size_t alignment = range.size() >= 8 * LineSize ? LineSize : 1;
  reserve(longRecordSize(alignment - 1 + range.size()));
  char *start = __ckpt_log.cursor;
  size_t lead =
      (range.begin - reinterpret_cast<uintptr_t>(start)) & (alignment - 1);
  __ckpt_log.cursor = finishLongRecord(start, lead, range);
  std::memcpy(start + lead, reinterpret_cast<const void *>(range.begin),
              range.size());
}

void UndoLog::backupLong(Range range) {
  if (range.size() >> abi::TagShift)
    fail("cannot back up %zu bytes at %#zx: no object is that large",
         range.size(), range.begin);
  if (range.size() != 0)
    append(range);
  if (range.size() >= CoveredRanges::MinSize)
    remember(range);
}

/// The log must hold all of \p range already.
void UndoLog::remember(Range range) {
  markBusy();
  covered.add(range);
  coveredAt = used();
}

void UndoLog::recordReplaced(Range integer, uint64_t old) {
  const uint64_t record[] = {old, makeHeader(integer.begin, integer.size())};
  reserve(sizeof record);
  std::memcpy(__ckpt_log.cursor, record, sizeof record);
  __ckpt_log.cursor += sizeof record;
}

void UndoLog::recordAdded(Range integer, uint64_t old, uint64_t delta) {
  unsigned tag = AddedTag + __builtin_ctzll(integer.size());
  reserve(sizeof(AddedRecord));
  store(__ckpt_log.cursor,
        AddedRecord{old, delta, makeHeader(integer.begin, tag)});
  __ckpt_log.cursor += sizeof(AddedRecord);
}

/// Chunks grow with the run, so that a short run copies little and a long one
/// makes few calls. A run is likely to be about as long as the one before.
size_t UndoLog::nextChunkSize(size_t elementSize) {
  size_t wanted = window.chunkSize ? 4 * window.chunkSize : 2 * lastRunSize;
  window.chunkSize = std::clamp(wanted, 8 * LineSize, PageSize);
  return std::max(window.chunkSize, elementSize);
}

void UndoLog::openWindow(Range chunk) {
  Range &span = window.span;
  bool continues = span.begin <= chunk.end && chunk.begin <= span.end;
  span = continues ? span.join(chunk) : chunk;
  window.isLast = true;
  append(chunk);
}

// The loop is about to access the element, so the rest of its page is mapped.
uintptr_t UndoLog::windowUp(Range element) {
  if (const Range *known = findCovered(element)) {
    window.isLast = false;
    return known->end - element.size();
  }
  uintptr_t end = std::min(element.begin + nextChunkSize(element.size()),
                           (element.end + PageSize - 1) & ~(PageSize - 1));
  openWindow({element.begin, end});
  return end - element.size();
}

uintptr_t UndoLog::windowDown(Range element) {
  if (const Range *known = findCovered(element)) {
    window.isLast = false;
    return known->begin;
  }
  uintptr_t begin = std::max(element.end - nextChunkSize(element.size()),
                             element.begin & ~(PageSize - 1));
  openWindow({begin, element.end});
  return begin;
}

void UndoLog::trimWindow(Range reached) {
  if (window.isLast) {
    Record chunk = Record::endingAt(__ckpt_log.cursor);
    Range kept = chunk.range.intersect(reached);
    size_t lead = chunk.payload - chunk.start + kept.begin - chunk.range.begin;
    __ckpt_log.cursor = finishLongRecord(chunk.start, lead, kept);
  }
  // What the run added to a remembered range is worth remembering at any size.
  Range run = window.span.intersect(reached);
  lastRunSize = run.begin < run.end ? run.size() : 0;
  if (lastRunSize >= CoveredRanges::MinSize)
    remember(run);
  else if (lastRunSize != 0 && !isPlainNested() && covered.extend(run))
    coveredAt = used();
  window = {};
}

void UndoLog::dropSegment() {
  __ckpt_log.cursor = __ckpt_log.base + segmentStarts.pop();
  busyNesting = nesting();
  counted = std::min(counted, used());
  covered.clear();
  ++epoch;
}

void UndoLog::reset() {
  __ckpt_log.cursor = __ckpt_log.base;
  covered.clear();
  if (touched.bytesInUse() != 0) {
    touched.clear();
    counted = 0;
    foldsWell = false;
    setBudget(FixedBudget);
  }
}

void UndoLog::forget(Range object, Position since) {
  markBusy();
  covered.clear();
  char *end = __ckpt_log.cursor;
  forEachRecord(__ckpt_log.base + (since.epoch == epoch ? since.offset : 0),
                end, [&](const Record &record) {
                  if (record.range.overlaps(object)) {
                    Range common = record.range.intersect(object);
                    size_t offset = common.begin - record.range.begin;
                    if (record.kind == Record::Line)
                      store(record.payload + LineSize,
                            record.mask() & ~byteMask(offset, common.size()));
                    else if (record.kind == Record::AddedLine)
                      std::memset(record.sums() + offset, 0, common.size());
                    else
                      store(end - 8, makeHeader(end - record.start, VoidTag));
                  }
                  end = record.start;
                });
}

void UndoLog::setBudget(size_t bytes) {
  size_t offset = used();
  buffer.growTo(bytes + abi::LogSlack);
  __ckpt_log.base = buffer.data();
  __ckpt_log.cursor = buffer.data() + offset;
  __ckpt_log.limit = buffer.data() + bytes;
}

void UndoLog::makeRoom(size_t size) {
  if (used() == 0 && size <= FixedBudget)
    return setBudget(FixedBudget);

  markBusy();
  if (!covered.empty())
    dropCoveredRecords();
  // Once folding has paid off, counting would only say to fold again.
  if (!foldsWell)
    touched.add(__ckpt_log.base + counted, __ckpt_log.cursor);
  size_t budget =
      FixedBudget + BudgetPerLine * std::max(touched.count(), size / LineSize);
  // Each round must leave a good share free, or rounds would come too often.
  if (size_t before = used(); before + size > budget / 4 * 3) {
    compact();
    foldsWell = used() < before / 4;
  }
  counted = coveredAt = used();
  size_t least = (used() + size) / 2 * 3;
  setBudget(std::clamp(budget, least, least + FixedBudget));
}

/// Inlined backups do not look at the remembered ranges. Dropping them here
/// costs far less than folding them would, so long as most of them do go.
void UndoLog::dropCoveredRecords() {
  char *begin = __ckpt_log.base + coveredAt;
  // Those that stay gather between `kept` and the cursor.
  char *end = __ckpt_log.cursor, *kept = end;
  for (size_t patience = 256; end != begin && patience != 0;) {
    Record record = Record::endingAt(end);
    if (record.kind == Record::Bytes && covered.find(record.range)) {
      ++patience;
    } else {
      --patience;
      kept -= end - record.start;
      std::memmove(kept, record.start, end - record.start);
    }
    end = record.start;
  }
  if (kept == end)
    return;
  stats::noteCompaction(used());
  std::memmove(end, kept, __ckpt_log.cursor - kept);
  __ckpt_log.cursor -= kept - end;
  ++epoch;
}

void UndoLog::compact() {
  char *base = __ckpt_log.base;
  size_t from = 0, to = 0, scratch = 0;
  for (size_t segment = 0; segment <= segmentStarts.size(); ++segment) {
    bool isLast = segment == segmentStarts.size();
    size_t end = isLast ? used() : segmentStarts[segment];
    folder.fold(base + from, base + end);
    scratch = std::max(scratch, folder.bytesInUse());
    // Records that are spread thinly take less room as they are.
    if (folder.resultBytes() < end - from) {
      folder.writeResult(base + to);
      to += folder.resultBytes();
    } else {
      std::memmove(base + to, base + from, end - from);
      to += end - from;
    }
    if (!isLast)
      segmentStarts[segment] = to;
    from = end;
  }
  stats::noteCompaction(used() + scratch + touched.bytesInUse());
  __ckpt_log.cursor = base + to;
  ++epoch;
}

void UndoLog::release() {
  buffer.release();
  segmentStarts.release();
  folder.release();
  touched.release();
}

} // namespace ckpt::rt
