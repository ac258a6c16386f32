// Emits the two halves of a guarded launch.
#ifndef CKPT_PASSES_GPU_GUARDED_LAUNCH_H
#define CKPT_PASSES_GPU_GUARDED_LAUNCH_H

#include "gpu/kernel_table.h"
#include "gpu/pragma_site.h"

namespace ckpt {

/// Has the site ask its kernel's stub for a guard.
void emitRequest(const PragmaSite &Site, const KernelTable &Kernels);

/// Has the stub answer such requests.
void emitAnswer(const Stub &S, const KernelTable &Kernels);

} // namespace ckpt

#endif
