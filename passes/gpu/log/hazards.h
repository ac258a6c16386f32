// When a launch may read what it has written. A dry run, which makes no stores,
// would then go another way than the real one.
#ifndef CKPT_PASSES_GPU_LOG_HAZARDS_H
#define CKPT_PASSES_GPU_LOG_HAZARDS_H

#include "gpu-ckpt/abi.h"
#include "gpu/log/survey.h"

namespace ckpt {

/// Adds to \p Hazards those of \p Kernel that it lacks.
/// Adds to \p Races the same pairs for all loads, wherever they stand.
void findHazards(llvm::Function &Kernel, const PointerOrigins &Pointers,
                 const LogSurvey &Survey,
                 std::vector<gpu::abi::Hazard> &Hazards,
                 std::vector<gpu::abi::Hazard> &Races);

} // namespace ckpt

#endif
