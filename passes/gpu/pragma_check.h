#ifndef CKPT_PASSES_GPU_PRAGMA_CHECK_H
#define CKPT_PASSES_GPU_PRAGMA_CHECK_H

#include "gpu/kernel_table.h"
#include "gpu/pragma_site.h"

namespace ckpt {

/// Holds a pragma's clauses against what its kernel writes. Returns false if it
/// reported an error.
bool checkPragma(const PragmaSite &Site, const KernelTable &Kernels);

} // namespace ckpt

#endif
