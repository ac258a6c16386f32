// Backs up a chunk at a time, ahead of a loop that may stop early. One
// execution of such a loop is a walk. At its end, the part of the last chunk
// that it did not reach is trimmed from the log.

#include "regions/log/undo_log.h"

#include <cassert>

namespace ckpt::rt {

/// Chunks grow during a walk, so that a short walk copies little and a long one
/// makes few calls. A walk is likely to be about as long as the one before.
size_t UndoLog::nextChunkSize(size_t elementSize) {
  size_t wanted = walk.chunkSize ? 4 * walk.chunkSize : 2 * lastWalkSize;
  walk.chunkSize = std::clamp(wanted, 8 * LineSize, PageSize);
  return std::max(walk.chunkSize, elementSize);
}

void UndoLog::openChunk(Range chunk) {
  Range &span = walk.span;
  bool continues = span.begin <= chunk.end && chunk.begin <= span.end;
  span = continues ? span.join(chunk) : chunk;
  walk.isLast = true;
  append(chunk, /*isWritten=*/false);
}

// The loop is about to access the element, so the rest of its page is mapped.
uintptr_t UndoLog::chunkUp(Range element) {
  if (const Range *known = findCovered(element)) {
    walk.isLast = false;
    return known->end - element.size();
  }
  uintptr_t end = std::min(element.begin + nextChunkSize(element.size()),
                           (element.end + PageSize - 1) & ~(PageSize - 1));
  if (hasState(abi::Filtering) && filter.isMarked(element)) {
    walk.isLast = false;
    return filter.trim({element.begin, end}).begin - element.size();
  }
  openChunk({element.begin, end});
  return end - element.size();
}

uintptr_t UndoLog::chunkDown(Range element) {
  if (const Range *known = findCovered(element)) {
    walk.isLast = false;
    return known->begin;
  }
  uintptr_t begin = std::max(element.end - nextChunkSize(element.size()),
                             element.begin & ~(PageSize - 1));
  if (hasState(abi::Filtering) && filter.isMarked(element)) {
    walk.isLast = false;
    Range rest = filter.trim({begin, element.end});
    return rest.size() == 0 ? begin : rest.end;
  }
  openChunk({begin, element.end});
  return begin;
}

void UndoLog::trimChunks(Range reached) {
  if (walk.isLast) {
    Record chunk = Record::endingAt(__ckpt_log.cursor);
    assert(chunk.kind == Record::Bytes &&
           "the loop added a record after its chunk");
    Range kept = chunk.range.intersect(reached);
    size_t lead = chunk.payload - chunk.start + kept.begin - chunk.range.begin;
    __ckpt_log.cursor =
        finishLongRecord(chunk.start, lead, kept, /*isWritten=*/false);
  }
  // Even a short walk is worth remembering if it extends a remembered range.
  Range walked = walk.span.intersect(reached);
  lastWalkSize = walked.begin < walked.end ? walked.size() : 0;
  if (hasState(abi::Filtering))
    updateFilter();
  else if (lastWalkSize >= CoveredRanges::MinSize)
    remember(walked);
  else if (lastWalkSize != 0 && hasState(abi::Busy))
    covered.extend(walked);
  walk = {};
}

} // namespace ckpt::rt
