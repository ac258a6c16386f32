// Replays the undo log from newest to oldest, to put old bytes back.
#ifndef CKPT_RUNTIME_REGIONS_LOG_RESTORE_H
#define CKPT_RUNTIME_REGIONS_LOG_RESTORE_H

#include "regions/log/record.h"

namespace ckpt::rt {

/// Undoes an atomic addition of \p delta.
void subtract(Range integer, uint64_t delta);

/// Undoes the records of the region whose newest ends at \p end, except in
/// \p exempt. Returns the end of its RegionStart.
char *restore(char *end, const RangeSet &exempt);

/// Undoes the record before \p end, except in \p dead, and returns its start.
/// Returns null at a Freed record, since older ones must first be cancelled.
char *restoreOne(char *end, Range dead);

/// Undoes the newest records, for as long as they are must-writes outside
/// \p exempt, and returns the end of the rest. It skips those that lie in
/// \p dead, which must be within `exempt.high`.
char *restoreWritten(char *end, const Hulls &exempt, Range dead);

/// The same replays, for a program that has given ranges to ckpt_preserve, and
/// two queries. They are called through pointers, so that no other program
/// links them.
struct AroundPreserved {
  decltype(rt::restore) *restore;
  decltype(rt::restoreWritten) *restoreWritten;
  bool (*overlaps)(Range range);
  void (*addTo)(RangeSet &set);
};
extern const AroundPreserved ReplayAroundPreserved;

} // namespace ckpt::rt

#endif
