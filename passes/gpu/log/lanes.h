// A logging clone runs its kernel's threads on other lanes. This hides that
// from the operations of a warp.
#ifndef CKPT_PASSES_GPU_LOG_LANES_H
#define CKPT_PASSES_GPU_LOG_LANES_H

#include "llvm/IR/Instructions.h"

namespace ckpt {

/// Whether \p I names lanes, in a way that shiftLanes can change.
bool namesLanes(const llvm::Instruction &I);

/// Has \p Call take and give the kernel's numbers for lanes, which are the
/// device's plus \p Shift.
void shiftLanes(llvm::CallInst &Call, llvm::Value *Shift);

} // namespace ckpt

#endif
