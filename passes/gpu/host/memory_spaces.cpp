#include "gpu/host/memory_spaces.h"

#include "gpu/host/retarget.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

static Value *callLibrary(IRBuilderBase &B, StringRef Name, Type *Result,
                          ArrayRef<Value *> Arguments = {}) {
  auto Types = to_vector(map_range(Arguments, std::mem_fn(&Value::getType)));
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          (ReplacementPrefix + Name).str(),
                          FunctionType::get(Result, Types, false)),
                      Arguments);
}

static void useDynamicShared(GlobalVariable &Array) {
  for (Use &U : make_early_inc_range(Array.uses())) {
    BasicBlock &Entry = cast<Instruction>(U.getUser())->getFunction()->front();
    IRBuilder<> B(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
    U.set(B.CreateAddrSpaceCast(callLibrary(B, "dynamic_shared", B.getPtrTy()),
                                Array.getType()));
  }
}

static Value *isShared(IRBuilderBase &B, Value *Pointer,
                       ArrayRef<GlobalValue *> Static) {
  Value *Result = callLibrary(B, "is_dynamic_shared", B.getInt1Ty(), Pointer);
  for (GlobalValue *Variable : Static) {
    Value *Offset = B.CreateSub(B.CreatePtrToInt(Pointer, B.getInt64Ty()),
                                B.CreatePtrToInt(Variable, B.getInt64Ty()));
    Result = B.CreateOr(
        Result,
        B.CreateICmpULT(Offset,
                        B.getInt64(Variable->getDataLayout().getTypeAllocSize(
                            Variable->getValueType()))));
  }
  return Result;
}

/// Returns what takes the place of \p I, or null.
static Value *lower(Instruction &I, ArrayRef<GlobalValue *> Static) {
  IRBuilder<> B(&I);
  // Device code keeps only the low 32 bits of an address in shared memory.
  if (isa<IntToPtrInst>(I) &&
      I.getType()->getPointerAddressSpace() == SharedAddressSpace)
    return B.CreateAddrSpaceCast(
        callLibrary(B, "shared_at", B.getPtrTy(),
                    B.CreateZExtOrTrunc(I.getOperand(0), B.getInt32Ty())),
        I.getType());
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  switch (Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::nvvm_isspacep_shared:
  case Intrinsic::nvvm_isspacep_shared_cluster:
    return isShared(B, I.getOperand(0), Static);
  case Intrinsic::nvvm_isspacep_global:
    return B.CreateNot(isShared(B, I.getOperand(0), Static));
  // Stack and constant memory can do all that global memory can.
  case Intrinsic::nvvm_isspacep_local:
  case Intrinsic::nvvm_isspacep_const:
    return B.getFalse();
  default:
    return nullptr;
  }
}

// The accesses are volatile, so that they are not taken for a thread's own.
void unlockSharedAtomics(Module &Device) {
  for (Function &F : Device)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
      if (!Atomic || Atomic->getPointerAddressSpace() != SharedAddressSpace)
        continue;
      IRBuilder<> B(Atomic);
      Value *At = Atomic->getPointerOperand();
      Value *Old = B.CreateLoad(I.getType(), At, /*isVolatile=*/true);
      B.CreateStore(buildAtomicRMWValue(Atomic->getOperation(), B, Old,
                                        Atomic->getValOperand()),
                    At, /*isVolatile=*/true);
      I.replaceAllUsesWith(Old);
      I.eraseFromParent();
    }
}

void lowerMemorySpaces(Module &Device) {
  SmallVector<GlobalValue *> Static;
  for (GlobalVariable &Variable : Device.globals()) {
    // The host writes __constant__ variables.
    if (Variable.isExternallyInitialized())
      Variable.setConstant(false);
    if (Variable.getAddressSpace() != SharedAddressSpace)
      continue;
    convertUsersOfConstantsToInstructions({&Variable});
    Variable.removeDeadConstantUsers();
    if (Variable.isDeclaration()) {
      useDynamicShared(Variable);
    } else if (!Variable.use_empty()) {
      Variable.setThreadLocal(true);
      Variable.setDSOLocal(true);
      Static.push_back(&Variable);
    }
  }
  for (Function &F : Device) {
    // A kernel can see only the variables that it uses, or that a function does
    // which is not a kernel.
    SmallVector<GlobalValue *> Seen;
    copy_if(Static, std::back_inserter(Seen), [&](GlobalValue *Variable) {
      return !F.hasKernelCallingConv() ||
             any_of(Variable->users(), [&](User *U) {
               auto *I = dyn_cast<Instruction>(U);
               return I && (I->getFunction() == &F ||
                            !I->getFunction()->hasKernelCallingConv());
             });
    });
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Value *Lowered = lower(I, Seen)) {
        I.replaceAllUsesWith(Lowered);
        I.eraseFromParent();
      }
  }
  // The optimiser must not think that it sees every access to these.
  appendToCompilerUsed(Device, Static);
}

} // namespace ckpt
