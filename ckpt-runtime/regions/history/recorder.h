// Makes a Step of the region in which ckpt_record has run the program's
// function.
#ifndef CKPT_RUNTIME_REGIONS_HISTORY_RECORDER_H
#define CKPT_RUNTIME_REGIONS_HISTORY_RECORDER_H

#include "regions/history/step.h"

namespace ckpt::rt {

/// Takes the records of the open outermost region, and its actions from index
/// \p firstAction on. Aborts if the region changed a live variable on a stack,
/// other than in \p included.
Step *takeStep(size_t firstAction, Span<Range> included);

} // namespace ckpt::rt

#endif
