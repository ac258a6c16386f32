#include "gpu/host/waits.h"

#include "gpu/host/retarget.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ckpt {

/// Older reductions count on a warp's lanes running in step, and say so by
/// making shared memory volatile.
static bool needsWarpInStep(const Instruction &I) {
  const Value *Pointer =
      I.isVolatile() ? getLoadStorePointerOperand(&I) : nullptr;
  SmallVector<const Value *, 2> Objects;
  if (Pointer)
    getUnderlyingObjects(Pointer, Objects);
  return any_of(Objects, [&](const Value *Object) {
    return Object->getType()->getPointerAddressSpace() == SharedAddressSpace ||
           (isa<CallBase>(Object) &&
            cast<CallBase>(Object)->getCalledOperand()->getName().starts_with(
                ReplacementPrefix)) ||
           (isa<Argument>(Object) && !I.getFunction()->hasKernelCallingConv());
  });
}

/// Whether \p I reads one address again and again, to see another thread's
/// store.
static bool polls(const Instruction &I, const LoopInfo &Loops) {
  const Loop *L = Loops.getLoopFor(I.getParent());
  return L && isa<LoadInst>(I) && (I.isVolatile() || I.isAtomic()) &&
         L->isLoopInvariant(I.getOperand(0));
}

void addImplicitWaits(Module &Device) {
  IRBuilder<> B(Device.getContext());
  for (Function &F : Device) {
    if (F.isDeclaration())
      continue;
    LoopInfo Loops{DominatorTree(F)};
    for (Instruction &I : instructions(F)) {
      B.SetInsertPoint(&I);
      if (polls(I, Loops))
        B.CreateCall(
            Device.getOrInsertFunction("__ckpt_host_wait_turn", B.getVoidTy()));
      if (needsWarpInStep(I))
        B.CreateCall(Device.getOrInsertFunction("__ckpt_host_wait_active",
                                                B.getInt32Ty()))
            ->setCannotMerge();
    }
  }
}

} // namespace ckpt
