// The compile-time checks of `#pragma redundant`.
#ifndef CKPT_PASSES_GPU_GUARD_PRAGMA_CHECK_H
#define CKPT_PASSES_GPU_GUARD_PRAGMA_CHECK_H

#include "gpu/guard/kernel_table.h"
#include "gpu/guard/pragma_site.h"

namespace ckpt {

/// Checks a pragma's clauses against what its kernel writes. Returns false if
/// it reported an error.
bool checkPragma(const PragmaSite &Site, const KernelTable &Kernels);

/// Returns why a launch with no `out` clause cannot be guarded, as words that
/// follow "because it". Returns an empty string if it can be.
std::string obstacleToInference(const Stub &S, const KernelTable &Kernels);

} // namespace ckpt

#endif
