#include "optimize/addresses.h"

#include "optimize/foreseen.h"
#include "support/runtime.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace ckpt {

Address Address::of(const SCEV *S, ScalarEvolution &SE) {
  if (auto *Recurrence = dyn_cast<SCEVAddRecExpr>(S)) {
    Address Start = of(Recurrence->getStart(), SE);
    SmallVector<const SCEV *, 4> Operands(Recurrence->operands());
    Operands.front() = Start.Base;
    return {
        SE.getAddRecExpr(Operands, Recurrence->getLoop(), SCEV::FlagAnyWrap),
        Start.Offset};
  }
  if (auto *Sum = dyn_cast<SCEVAddExpr>(S))
    if (auto *Constant = dyn_cast<SCEVConstant>(Sum->getOperand(0));
        Constant && Constant->getAPInt().isSignedIntN(48)) {
      SmallVector<const SCEV *, 4> Rest(drop_begin(Sum->operands()));
      return {SE.getAddExpr(Rest), Constant->getAPInt().getSExtValue()};
    }
  return {S, 0};
}

bool canBackUpBefore(const Instruction &I) {
  if (I.isAtomic() || I.isVolatile() || rt::isBoundary(I))
    return false;
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !isa<UnreachableInst>(I);
  if (rt::isRuntimeCall(I))
    return rt::Backup.isCalledBy(I) || rt::BackupLanes.isCalledBy(I) ||
           rt::isWindowCall(I) || Foreseen::isOne(I);
  if (!isGuaranteedToTransferExecutionToSuccessor(Call))
    return false;
  // LLVM infers `nosync` for a function that it sees, but does not give it to
  // the library functions that it knows.
  const Function *Callee = Call->getCalledFunction();
  return Call->hasFnAttr(Attribute::NoSync) || Call->onlyReadsMemory() ||
         (Callee && Callee->isDeclaration() && !rt::mayUseLog(I));
}

} // namespace ckpt
