// Opens a rank's home. If the scheduler has put the rank on another node than
// before, its files are sent after it by a rank that can see them.
#ifndef CKPT_RUNTIME_RESTART_COPIES_HOMECOMING_H
#define CKPT_RUNTIME_RESTART_COPIES_HOMECOMING_H

#include "restart/copies/places.h"
#include "restart/store/directory.h"

namespace ckpt::restart {

/// What the ranks found, apart from their own files.
struct Homecoming {
  /// The greatest generation that this rank saw in any other directory.
  int64_t lastGeneration = 0;
  /// An error for any restore, if there are versions that no rank could get.
  Status stranded;
};

/// This is collective.
Status openHome(const Group &group, Places &places, Directory &home,
                Homecoming &result);

/// Removes a directory that this job has superseded, or warns.
void eraseStale(const Group &group, const String &path);

} // namespace ckpt::restart

#endif
