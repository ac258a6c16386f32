// One thread's undo log: a single buffer of records, cut into one segment for
// each open region. Inlined code appends to it too, through __ckpt_log. It also
// opens, replays and closes segments, unless the region is busy (abi::Busy).
//
// A short region only appends. A long one that keeps writing the same cache
// lines goes on with the first-write filter, and what is still too much is
// folded (compaction.cpp). So the log's size follows the memory that was
// touched, and not the number of stores.
#ifndef CKPT_RUNTIME_REGIONS_LOG_UNDO_LOG_H
#define CKPT_RUNTIME_REGIONS_LOG_UNDO_LOG_H

#include "regions/log/covered_ranges.h"
#include "regions/log/freed_blocks.h"
#include "regions/log/line_counter.h"
#include "regions/log/line_folder.h"
#include "regions/log/write_filter.h"

namespace ckpt::rt {

inline bool hasState(abi::State flag) { return __ckpt_log.state & flag; }

class UndoLog {
public:
  /// Makes the buffer, if there is none.
  void prepare();
  void release();

  // Appending

  template <bool IsWritten> void backup(Range range) {
    if (hasState(abi::Filtering))
      return backupFiltered(range, IsWritten);
    if (findCovered(range) && range.begin <= range.end)
      return;
    if (!appendShort(range, IsWritten))
      backupLong(range, IsWritten);
  }
  void recordReplaced(Range integer, uint64_t old);
  void recordAdded(Range integer, uint64_t old, uint64_t delta);

  static bool hasRoom(size_t size) {
    return __ckpt_log.limit - __ckpt_log.cursor >= ptrdiff_t(size);
  }
  /// Makes sure that a record of \p size bytes fits at the cursor.
  void reserve(size_t size) {
    if (__builtin_expect(!hasRoom(size), false))
      makeRoom(size);
  }

  /// These implement __ckpt_chunk_up, __ckpt_chunk_down and the trims in abi.h.
  uintptr_t chunkUp(Range element);
  uintptr_t chunkDown(Range element);
  void trimChunks(Range reached);

  // New blocks

  /// Says that the innermost region, which must be busy, has made \p block, so
  /// that it need save none of it. Returns a stamp for forget().
  uint64_t noteNewBlock(Range block);
  /// Cancels the backups of such a block, which is about to be freed.
  void forget(Range block, uint64_t stamp);
  /// Does as forget() for a block that a region further out made.
  void forgetInAllSegments(Range block);
  /// Cancels the records of freed blocks. Call this before reading the
  /// innermost segment's records.
  void cancelFreedRecords() {
    if (char *start = innermostSegment(); __ckpt_log.base + freedUpTo > start)
      cancelFreedRecords(start, __ckpt_log.cursor);
  }
  void cancelFreedRecords(const char *begin, char *end) {
    freed.cancelRecords(begin, end);
  }

  // Asking what has been saved

  /// Brings mayHaveSaved() up to date. The innermost region must be busy.
  void indexSavedBytes();
  /// Returns false only if no open region has an old value in \p range.
  bool mayHaveSaved(Range range) {
    return saved.upTo == 0 || saved.lines.holdsBytesIn(range);
  }

  // Segments

  /// The number of regions around the innermost.
  static size_t nesting() { return __ckpt_log.state >> abi::DepthShift; }
  void pushSegment();

  /// Says that the innermost region must end through the runtime. Those around
  /// it then must too.
  void markBusy() {
    if (!hasState(abi::Busy))
      findSegments();
  }

  // These need the innermost region to be busy.

  /// Gives the innermost segment's records to the one around it.
  void mergeSegment();
  /// Drops the innermost segment and its records.
  void dropSegment();
  /// Drops everything, at the end of an outermost region.
  void reset();
  char *innermostSegment() const {
    return __ckpt_log.base + segmentStart(segmentStarts.size());
  }

  // Teams, in publishing.cpp. See team/team.h.

  /// Takes over the long backups of an outermost region, if it returns true.
  bool (*backUpElsewhere)(Range range, bool isWritten) = nullptr;

  bool holdsPublished() const { return published != 0; }
  bool hasUnpublished() const { return used() != published; }
  /// Returns the records that have not been published. The range is valid until
  /// the next call but notePublished().
  Range unpublished();
  void notePublished();
  /// Appends another log's unpublished \p records.
  void adopt(Range records);
  /// Appends a record for \p range without its bytes, and returns where the
  /// caller must copy them before anything but this is called again. Sets
  /// \p range to the part that has not been saved yet. Returns null if the log
  /// would have to be reorganised.
  char *reserveCopy(Range &range, bool isWritten);
  /// Calls \p visit on each record of the innermost region that has been
  /// published.
  template <class Visitor> void forEachPublished(Visitor visit) const {
    char *begin = innermostSegment();
    forEachRecord(begin, std::max(begin, __ckpt_log.base + published), visit);
  }

  static size_t used() { return __ckpt_log.cursor - __ckpt_log.base; }

private:
  const Range *findCovered(Range range) const {
    return covered.empty() || !hasState(abi::Busy) ? nullptr
                                                   : covered.find(range);
  }

  /// Appends a short record, or returns false if it cannot. It copies whole
  /// cache lines, of which only the first bytes count, to save branches on the
  /// size that would mostly be mispredicted.
  static bool appendShort(Range range, bool isWritten) {
    static_assert(abi::MaxShortBackup == 2 * LineSize);
    char *cursor = __ckpt_log.cursor;
    size_t size = range.size();
    if (size - 1 >= 2 * LineSize || cursor >= __ckpt_log.limit ||
        range.begin % PageSize > PageSize - 2 * LineSize)
      return false;
    const auto *old = reinterpret_cast<const char *>(range.begin);
    __builtin_memcpy(cursor, old, LineSize);
    if (size > LineSize)
      __builtin_memcpy(cursor + LineSize, old + LineSize, LineSize);
    cursor += abi::shortRecordSize(size);
    store(cursor - 8,
          makeHeader(range.begin, isWritten ? WrittenTags.of[size]
                                            : abi::tagOf(size, false)));
    __ckpt_log.cursor = cursor;
    return true;
  }
  struct TagTable {
    uint8_t of[abi::MaxShortBackup + 1];
  };
  static const TagTable WrittenTags;

  void appendWord(uint64_t payload, uint64_t header);
  static size_t alignmentFor(Range range) {
    return range.size() >= 8 * LineSize ? LineSize : 1;
  }
  char *startLong(Range range, bool isWritten);
  void append(Range range, bool isWritten);
  void backupLong(Range range, bool isWritten);
  char *lineRecordFor(uintptr_t address);
  template <class Word>
  void saveUnmarked(uintptr_t address, char *shadow, Word wanted);
  void backupFiltered(Range range, bool isWritten);
  void backupFilteredSlowly(Range range, bool isWritten);
  void remember(Range range);

  void openChunk(Range chunk);
  size_t nextChunkSize(size_t elementSize);

  void findSegments();
  /// Level zero is the outermost region's.
  size_t segmentStart(size_t level) const {
    return level == 0 ? 0 : segmentStarts[level - 1];
  }
  size_t segmentEnd(size_t level) const {
    return level == segmentStarts.size()
               ? used()
               : segmentStarts[level] - sizeof(WordRecord);
  }
  uint64_t &stateOf(size_t level) const;

  // In compaction.cpp
  void makeRoom(size_t size);
  void setLimit(size_t bytes);
  template <class Predicate>
  size_t dropRecords(size_t level, size_t from, Predicate isNeedless);
  void compact();
  size_t countLines();
  static constexpr size_t NoLevel = SIZE_MAX;
  size_t filteringLevel() const;
  void startFiltering();
  void clearFilter();
  bool mark(Range range);
  void markRecords(size_t from, size_t to);
  void filterRecords(size_t level);
  /// Has the filter see what inlined code has appended, if the innermost region
  /// is filtering.
  void updateFilter() {
    if (filteredUpTo != used())
      filterRecords(segmentStarts.size());
  }

  Pages buffer;
  /// For each busy region but the outermost, the offset after its RegionStart.
  Array<size_t> segmentStarts;
  uint64_t epoch = 0; ///< Changes when records move.
  /// A team has copies of the records before this offset, which must not move.
  size_t published = 0;

  /// Ranges that the innermost busy region need not save again.
  CoveredRanges covered;

  /// Its marks are those of the innermost region in state Filtering.
  WriteFilter filter;
  /// The marks stand for that region's records before this offset.
  size_t filteredUpTo = 0;
  /// A block that has been marked since its birth has no record, unless this
  /// has changed meanwhile.
  uint64_t generation = 0;
  size_t newBytes = 0; ///< The size of the marked blocks that are alive.

  FreedBlocks freed;
  size_t freedUpTo = 0; ///< No Freed record lies beyond this offset.

  LineFolder folder;
  LineCounter touched;
  size_t counted = 0; ///< `touched` has seen the records up to this offset.

  struct {
    LineFolder lines;
    size_t upTo = 0; ///< `lines` has seen the records up to this offset.
    size_t requests = 0;
  } saved;

  struct {
    size_t chunkSize = 0;
    Range span;          ///< What the latest chunks cover without a gap.
    bool isLast = false; ///< The log ends in a chunk that may be trimmed.
  } walk;
  size_t lastWalkSize = 0; ///< How far the walk before this one went.
};

} // namespace ckpt::rt

#endif
