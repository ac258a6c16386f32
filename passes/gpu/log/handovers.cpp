// A correct kernel may pass on values that it never uses: shared memory that it
// has not written or has raced for, or a shuffle from a lane that does not
// exist. Signing those would raise false alarms. So a handover counts only if
// neither its value nor the path to it can depend on one.

#include "gpu/log/handovers.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ckpt {

static bool isUndefined(const Value *V) {
  auto *C = dyn_cast<Constant>(V);
  return C && (isa<UndefValue>(C) || C->containsUndefOrPoisonElement() ||
               (isa<ConstantExpr>(C) && !C->getType()->isPointerTy()));
}

static bool isShared(const Origin &O) {
  return O.Kind == Origin::Private &&
         !isa_and_present<Argument, AllocaInst>(O.Base);
}

/// Whether \p I may vary between executions although its operands do not.
static bool mayVary(const Instruction &I, const PointerOrigins &Pointers) {
  if (isa<PtrToIntInst>(I) || any_of(I.operand_values(), isUndefined))
    return true;
  if (!isa<LoadInst>(I))
    return I.mayReadFromMemory();
  return any_of(Pointers.of(I.getOperand(0)), [](const Origin &O) {
    return O.Kind == Origin::Private && !isa_and_present<Argument>(O.Base);
  });
}

SmallVector<Handover> findHandovers(Function &Kernel,
                                    const PointerOrigins &Pointers,
                                    const LogSurvey &Survey) {
  SetVector<const Value *> Varying;
  for (Instruction &I : instructions(Kernel))
    if (mayVary(I, Pointers))
      Varying.insert(&I);
  for (size_t Index = 0; Index != Varying.size(); ++Index)
    Varying.insert_range(Varying[Index]->users());

  SetVector<BasicBlock *> AfterVaryingBranch;
  for (BasicBlock &Block : Kernel)
    if (Varying.contains(Block.getTerminator()))
      AfterVaryingBranch.insert_range(successors(&Block));
  for (size_t Index = 0; Index != AfterVaryingBranch.size(); ++Index)
    AfterVaryingBranch.insert_range(successors(AfterVaryingBranch[Index]));

  SmallVector<Handover> Handovers;
  auto Add = [&](Instruction &At, Use &What) {
    Type *Scalar = What->getType()->getScalarType();
    if ((Scalar->isIntegerTy() || Scalar->isFloatingPointTy()) &&
        !isUndefined(What) && !Varying.contains(What) &&
        !AfterVaryingBranch.contains(At.getParent()))
      Handovers.push_back({&At, &What});
  };
  auto AddVariables = [&](Instruction &At, User::op_range Operands) {
    for (Use &Operand : Operands)
      if (!isa<Constant>(Operand))
        Add(At, Operand);
  };
  for (Instruction *Meeting : Survey.Meetings)
    AddVariables(*Meeting, cast<CallInst>(Meeting)->args());
  for (Instruction &I : instructions(Kernel)) {
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && any_of(Pointers.of(Store->getPointerOperand()), isShared))
      Add(I, I.getOperandUse(0));
    auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
    if (!Atomic || none_of(Pointers.of(Atomic->getPointerOperand()), isShared))
      continue;
    // The subscripts say which bin of a histogram it adds to.
    Add(I, I.getOperandUse(1));
    for (Value *Address = Atomic->getPointerOperand();
         auto *GEP = dyn_cast<GetElementPtrInst>(Address);
         Address = GEP->getPointerOperand())
      AddVariables(I, GEP->indices());
  }
  return Handovers;
}

} // namespace ckpt
