// The totals behind counters() and the "gpu" part of CKPT_STATS.
#ifndef CKPT_GPU_GUARD_COUNTERS_H
#define CKPT_GPU_GUARD_COUNTERS_H

#include <ckpt/gpu.hpp>

namespace ckpt::gpu::detail {

void count(const Report &report, size_t backupBytes);

} // namespace ckpt::gpu::detail

#endif
