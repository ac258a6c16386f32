// One thread's undo log: a single buffer of records, cut into one segment for
// each open region. Inlined code appends to it too, through __ckpt_log.
//
// The log may take a fixed budget, plus an allowance for each cache line that
// it is known to cover. When it has used that up, it drops the records that lie
// in an earlier range. If that is not enough, each segment is folded into one
// record for each line. So its size follows the memory that was touched, and
// not the number of stores.
#ifndef CKPT_RUNTIME_LOG_UNDO_LOG_H
#define CKPT_RUNTIME_LOG_UNDO_LOG_H

#include "log/covered_ranges.h"
#include "log/line_counter.h"
#include "log/line_folder.h"

namespace ckpt::rt {

class UndoLog {
public:
  void backup(Range range) {
    if (findCovered(range) && range.begin <= range.end)
      return;
    // Copying whole lines, of which only the first bytes count, saves branches
    // on the size that would mostly be mispredicted.
    static_assert(abi::MaxShortBackup == 2 * LineSize);
    char *cursor = __ckpt_log.cursor;
    if (range.size() - 1 >= 2 * LineSize || cursor >= __ckpt_log.limit ||
        range.begin % PageSize > PageSize - 2 * LineSize)
      return backupLong(range);
    const auto *old = reinterpret_cast<const char *>(range.begin);
    __builtin_memcpy(cursor, old, LineSize);
    if (range.size() > LineSize)
      __builtin_memcpy(cursor + LineSize, old + LineSize, LineSize);
    cursor += abi::shortRecordSize(range.size());
    store(cursor - 8, makeHeader(range.begin, range.size()));
    __ckpt_log.cursor = cursor;
  }
  void recordReplaced(Range integer, uint64_t old);
  void recordAdded(Range integer, uint64_t old, uint64_t delta);

  /// Makes sure that a record of \p size bytes fits at the cursor.
  void reserve(size_t size) {
    if (__builtin_expect(__ckpt_log.limit - __ckpt_log.cursor < ptrdiff_t(size),
                         false))
      makeRoom(size);
  }

  /// See __ckpt_window_up and its fellows.
  uintptr_t windowUp(Range element);
  uintptr_t windowDown(Range element);
  void trimWindow(Range reached);

  size_t nesting() const { return segmentStarts.size(); }
  bool hasRoomForSegment() const { return !segmentStarts.isFull(); }
  void pushSegment() { segmentStarts.push(used()); }

  /// Says that the innermost region has more than records to deal with when it
  /// ends. Those around it then have too.
  void markBusy() {
    if (__ckpt_log.state == abi::State::Plain)
      __ckpt_log.state = abi::State::Busy;
    if (isPlainNested())
      covered.clear();
    busyNesting = nesting();
  }
  bool isPlainNested() const { return nesting() > busyNesting; }
  /// Ends a segment for which isPlainNested() holds, and leaves its records.
  void popPlainSegment() { segmentStarts.pop(); }

  /// Gives the innermost segment's records to the one around it.
  void mergeSegment() {
    segmentStarts.pop();
    busyNesting = nesting();
  }
  /// Drops the innermost segment and its records.
  void dropSegment();
  /// Drops everything, at the end of an outermost region.
  void reset();

  char *innermostSegment() const {
    return __ckpt_log.base + (segmentStarts.empty() ? 0 : segmentStarts.back());
  }

  /// A point in the log's history.
  struct Position {
    size_t offset;
    uint64_t epoch;
  };
  Position position() const { return {used(), epoch}; }
  /// Cancels the backups of \p object, which was made at \p since and is about
  /// to be freed.
  void forget(Range object, Position since);

  size_t used() const { return __ckpt_log.cursor - __ckpt_log.base; }
  void release();

private:
  const Range *findCovered(Range range) const {
    return covered.empty() || isPlainNested() ? nullptr : covered.find(range);
  }
  void backupLong(Range range);
  void remember(Range range);
  void append(Range range);
  void openWindow(Range chunk);
  size_t nextChunkSize(size_t elementSize);

  void makeRoom(size_t size);
  void dropCoveredRecords();
  void compact();
  void setBudget(size_t bytes);

  Pages buffer;
  Array<size_t> segmentStarts; ///< Of all but the outermost region.
  size_t busyNesting = 0;      ///< Of the innermost region that is busy.
  CoveredRanges covered;       ///< By that region.
  size_t coveredAt = 0;        ///< By its records up to this offset.

  LineFolder folder;
  LineCounter touched;
  size_t counted = 0; ///< `touched` has seen the records up to this offset.
  bool foldsWell = false;
  uint64_t epoch = 0; ///< Changes when records move or go.

  struct {
    size_t chunkSize = 0;
    Range span;          ///< What the latest chunks cover without a gap.
    bool isLast = false; ///< The log ends in a chunk that may be trimmed.
  } window;
  size_t lastRunSize = 0; ///< Of the window before.
};

} // namespace ckpt::rt

#endif
