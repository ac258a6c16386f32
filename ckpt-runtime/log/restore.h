// Puts back what the records of the undo log hold.
#ifndef CKPT_RUNTIME_LOG_RESTORE_H
#define CKPT_RUNTIME_LOG_RESTORE_H

#include "support/range_set.h"

namespace ckpt::rt {

/// Undoes the records between \p begin and \p end, except at the addresses in
/// \p exempt.
void restore(const char *begin, char *end, const RangeSet &exempt);

} // namespace ckpt::rt

#endif
