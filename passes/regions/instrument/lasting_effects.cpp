#include "regions/instrument/lasting_effects.h"

#include "regions/backup.h"
#include "regions/instrument/writes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ckpt {

static bool hasLastingEffect(Instruction &I, const EffectsTable &Table) {
  if (Value *Address = writtenAddress(I))
    return isPreservedGlobal(*getUnderlyingObject(Address));
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->onlyReadsMemory() || Call->doesNotReturn())
    return false;
  if (Call->hasFnAttr(UntrackedAttribute))
    return true;
  const Function *Callee = Call->getCalledFunction();
  const Effects *Described = Callee ? Table.find(*Callee) : nullptr;
  if (!Described || Callee->isIntrinsic())
    return false;
  // Mathematical and string functions write only what a rollback undoes.
  if (Call->onlyWritesMemory() || Call->onlyAccessesArgMemory())
    return false;
  // The C++ library's output asks the runtime itself.
  StringRef Name = Callee->getName();
  bool IsOfCxxLibrary = Name.starts_with("__cxa_") ||
                        (Name.starts_with("_Z") &&
                         Name.drop_front(2).ltrim("NK").starts_with("S"));
  return !IsOfCxxLibrary && Name != "bkp_memory" &&
         !EffectsTable::isAllocator(Name, *Described);
}

/// Whether the function can go on without \p I. It may need the result, or what
/// a call writes to a local.
static bool canSkip(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return I.use_empty() && !(Call && Call->isMustTailCall()) &&
         none_of(I.operands(), [](const Use &Operand) {
           return isa<AllocaInst>(getUnderlyingObject(Operand));
         });
}

void guardLastingEffect(Instruction &I, const EffectsTable &Table) {
  // Only clones run on trial, but any call may synchronise with a team.
  if (!(isClone(*I.getFunction()) || isa<CallBase>(I)) ||
      !hasLastingEffect(I, Table))
    return;
  IRBuilder<> B(&I);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      rt::isObserved(B), &I, /*Unreachable=*/false,
      MDBuilder(I.getContext()).createUnlikelyBranchWeights()));
  Value *Skips = rt::LastingEffect.call(B, {B.getInt32(canSkip(I))});
  if (!canSkip(I))
    return;

  BasicBlock *Asking = B.GetInsertBlock(), *Effect = I.getParent();
  auto *Invoke = dyn_cast<InvokeInst>(&I);
  BasicBlock *Rest = Invoke ? SplitBlockPredecessors(Invoke->getNormalDest(),
                                                     Effect, ".returned")
                            : SplitBlock(Effect, I.getNextNode());
  Asking->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Asking);
  B.CreateCondBr(B.CreateIsNull(Skips), Effect, Rest);
}

} // namespace ckpt
