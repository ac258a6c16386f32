#include "support/source_reads.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ckpt {

void markSourceReads(Module &M) {
  MDNode *Group = MDNode::getDistinct(M.getContext(), {});
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isa<LoadInst>(I) && !I.hasMetadata(LLVMContext::MD_access_group))
        I.setMetadata(LLVMContext::MD_access_group, Group);
}

/// The vectoriser keeps the group when it drops a load's condition, which it
/// does only within an object whose size it knows.
static bool mayHaveLostItsMask(const LoadInst &Load) {
  bool CanBeNull, CanBeFreed;
  return Load.getType()->isVectorTy() &&
         getUnderlyingObject(Load.getPointerOperand())
                 ->getPointerDereferenceableBytes(Load.getDataLayout(),
                                                  CanBeNull, CanBeFreed) != 0;
}

bool isSourceRead(const LoadInst &Load) {
  return Load.hasMetadata(LLVMContext::MD_access_group) &&
         !mayHaveLostItsMask(Load);
}

} // namespace ckpt
