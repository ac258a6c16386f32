// The counters that CKPT_STATS=FILE writes as JSON at exit. They cost nothing
// when that variable is not set.
#ifndef CKPT_RUNTIME_SUPPORT_STATS_H
#define CKPT_RUNTIME_SUPPORT_STATS_H

#include <cstddef>

namespace ckpt::rt::stats {

/// Reads the environment. Only the first call does anything.
void initialize();

extern bool enabled;

void noteRegionEnd(bool committed, size_t logBytes);
void noteBackups(size_t count, size_t bytes);
void noteCompaction(size_t logBytes);

} // namespace ckpt::rt::stats

#endif
