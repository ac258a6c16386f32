#include "support/exposure.h"

#include "support/reachability.h"
#include "support/runtime.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

constexpr const char *ExposeFunction = "__ckpt_expose";
constexpr const char *ExposedGlobals = "ckpt.exposed";

void exposePointers(IRBuilderBase &B, ArrayRef<Value *> Pointers) {
  if (Pointers.empty())
    return;
  FunctionCallee Expose = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      ExposeFunction, FunctionType::get(B.getVoidTy(), /*isVarArg=*/true));
  auto *F = cast<Function>(Expose.getCallee());
  F->setDoesNotThrow();
  F->setWillReturn();
  B.CreateCall(Expose, Pointers);
}

void exposeGlobals(Module &M, ArrayRef<Function *> WithRegions) {
  // An indirect call may yet become a direct one, and be inlined.
  SmallVector<Constant *> Exposed;
  for (GlobalValue *Reached :
       reachableFrom(SmallVector<GlobalValue *>(WithRegions)))
    if (auto *GV = dyn_cast<GlobalVariable>(Reached);
        GV && GV->hasLocalLinkage() && !GV->isConstant() &&
        !all_of(GV->users(), IsaPred<LoadInst>))
      Exposed.push_back(ConstantExpr::getPointerCast(
          GV, PointerType::getUnqual(M.getContext())));
  if (Exposed.empty())
    return;

  auto *Type = ArrayType::get(Exposed.front()->getType(), Exposed.size());
  appendToCompilerUsed(M, new GlobalVariable(M, Type, /*isConstant=*/true,
                                             GlobalValue::PrivateLinkage,
                                             ConstantArray::get(Type, Exposed),
                                             ExposedGlobals));
}

bool isExposure(const Value &V) { return calleeName(V) == ExposeFunction; }

void removeExposure(Module &M) {
  if (Function *Expose = M.getFunction(ExposeFunction)) {
    while (!Expose->use_empty())
      cast<Instruction>(Expose->user_back())->eraseFromParent();
    Expose->eraseFromParent();
  }
  if (GlobalVariable *List = M.getNamedGlobal(ExposedGlobals)) {
    removeFromUsedLists(M, [=](Constant *C) { return C == List; });
    List->removeDeadConstantUsers();
    List->eraseFromParent();
  }
}

} // namespace ckpt
