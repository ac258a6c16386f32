// Whether a kernel can have a logging clone, and what that must instrument.
#ifndef CKPT_PASSES_GPU_LOG_SURVEY_H
#define CKPT_PASSES_GPU_LOG_SURVEY_H

#include "gpu/analysis/pointer_origins.h"

#include "llvm/IR/Instructions.h"

namespace ckpt {

struct LogSurvey {
  LogSurvey(llvm::Function &Kernel, const PointerOrigins &Pointers);

  /// Why there can be no clone, as words that follow "because it", and the
  /// instruction that does that, if one does.
  std::string Obstacle;
  const llvm::Instruction *At = nullptr;

  /// These are all in the kernel's own body. A meeting is a barrier or an
  /// operation of a warp.
  llvm::SmallVector<llvm::Instruction *> Writes, Meetings;
  llvm::SmallVector<llvm::CallInst *> LaneUsers;
  /// A set of abi::Log::Trait.
  uint64_t Traits = 0;
};

/// A store, an atomic, or a memset or memcpy of a known length.
struct WriteShape {
  explicit WriteShape(const llvm::Instruction &Write);

  llvm::Value *Pointer;
  uint64_t Bytes;
  /// It is logged in pieces of this size, which is aligned and divides it.
  uint64_t PieceBytes;
};

/// If \p I reads threadIdx, blockDim, blockIdx or gridDim, returns which as
/// "tid", "ntid", "ctaid" or "nctaid", and sets \p Axis.
llvm::StringRef indexReadBy(const llvm::Instruction &I, unsigned &Axis);

} // namespace ckpt

#endif
