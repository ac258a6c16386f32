// Moves records from the log of a thread in a team to that of the team's
// region.
//
// The thread's log is then empty, unless it has nested regions open. Those may
// yet roll back, so their records stay where they are, and the log is not
// compacted until the regions have ended.

#include "regions/log/undo_log.h"

#include <cstring>
#include <utility>

namespace ckpt::rt {

Range UndoLog::unpublished() {
  markBusy();
  // The filter adds to old records and moves new ones.
  if (filteringLevel() != NoLevel) {
    for (size_t level = 0; level <= segmentStarts.size(); ++level)
      stateOf(level) &= ~uint64_t(abi::Filtering);
    clearFilter();
  }
  if (freedUpTo > published)
    freed.cancelRecords(__ckpt_log.base, __ckpt_log.cursor);
  freedUpTo = 0;
  // The team's region must not take these for its own nested regions.
  for (size_t start : segmentStarts)
    store(__ckpt_log.base + start - 8, makeHeader(0, abi::Skip));
  return Range::of(__ckpt_log.base + published, used() - published);
}

void UndoLog::notePublished() {
  for (size_t start : segmentStarts)
    store(__ckpt_log.base + start - 8, makeHeader(0, abi::RegionStart));
  ++epoch;
  if (nesting() == 0)
    reset();
  else
    published = used();
}

void UndoLog::adopt(Range records) {
  reserve(records.size());
  std::memcpy(__ckpt_log.cursor, reinterpret_cast<const void *>(records.begin),
              records.size());
  __ckpt_log.cursor += records.size();
}

char *UndoLog::reserveCopy(Range &range, bool isWritten) {
  Range rest = covered.trim(range);
  if (hasState(abi::Filtering) ||
      !hasRoom(longRecordSize(alignmentFor(rest) + rest.size())))
    return nullptr;
  covered.add(std::exchange(range, rest));
  return rest.size() == 0 ? __ckpt_log.cursor : startLong(rest, isWritten);
}

} // namespace ckpt::rt
