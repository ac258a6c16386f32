// The counters that CKPT_STATS=FILE writes as JSON at exit. They cost nothing
// when that variable is not set.
#ifndef CKPT_RUNTIME_SUPPORT_STATS_H
#define CKPT_RUNTIME_SUPPORT_STATS_H

#include <atomic>
#include <cstddef>

namespace ckpt::rt::stats {

/// Reads the environment. Only the first call does anything.
void initialize();

extern bool enabled;

void noteRegionEnd(bool committed, size_t logBytes);
void noteBackups(size_t count, size_t bytes);
void noteCompaction(size_t logBytes);

} // namespace ckpt::rt::stats

/// For libckpt_gpu, so that one file holds all counters: its executions,
/// rollbacks, corrected elements and backup bytes, in that order.
extern "C" std::atomic<size_t> *__ckpt_gpu_counters();

#endif
