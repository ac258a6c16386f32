#include "regions/instrument/weak_runtime.h"

#include "regions/image_tables.h"
#include "regions/instrument/library.h"
#include "regions/runtime.h"
#include "support/llvm_compat.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

static bool isOfRuntime(const GlobalValue &Symbol) {
  return Symbol.isDeclaration() && isRuntimeName(Symbol.getName());
}

/// Whether \p Call only tells the runtime what code outside regions has done.
static bool isNotification(const Value &Call) {
  return any_of(ArrayRef{&rt::BeforeSetjmp, &rt::AfterLongjmp, &rt::CountEnded,
                         &rt::Freeing, &rt::LoadImage, &rt::UnloadImage,
                         &rt::CheckBindings, &rt::AddClones},
                [&](const RuntimeFunction *F) { return F->isCalledBy(Call); });
}

static bool needsRuntime(const Module &M) {
  return any_of(M.global_values(), [](const GlobalValue &Symbol) {
    return isOfRuntime(Symbol) &&
           !is_contained({ExposeFunction, LockMarkFunction, RangeNoteName,
                          abi::LibstdcxxAnchor},
                         Symbol.getName()) &&
           !all_of(Symbol.users(),
                   [](const User *U) { return isNotification(*U); });
  });
}

static bool isVerified(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.getName().starts_with("__ckpt_verify_");
  });
}

/// Skips \p Call if its callee is null. The result is then zero.
static void skipIfAbsent(CallInst &Call) {
  IRBuilder<> B(&Call);
  BasicBlock *Test = Call.getParent();
  Instruction *Then = SplitBlockAndInsertIfThen(
      B.CreateIsNotNull(Call.getCalledOperand()), &Call, /*Unreachable=*/false);
  if (!Call.use_empty()) {
    PHINode *Result = IRBuilder<>(&Call).CreatePHI(Call.getType(), 2);
    Call.replaceAllUsesWith(Result);
    Result->addIncoming(&Call, Then->getParent());
    Result->addIncoming(Constant::getNullValue(Call.getType()), Test);
  }
  moveBefore(Call, *Then);
}

/// A linker takes an archive's member for any undefined symbol, but reports one
/// as missing only if something refers to it. So this asks for the support for
/// libstdc++, and does not insist. Returns whether the module wants it.
static bool relaxLibraryRequest(Module &M) {
  GlobalVariable *Anchor = M.getNamedGlobal(abi::LibstdcxxAnchor);
  if (!Anchor || !Anchor->isDeclaration())
    return false;
  SmallPtrSet<Constant *, 2> Requests;
  for (User *U : Anchor->users())
    Requests.insert(cast<Constant>(U));
  removeFromUsedLists(M, [&](Constant *C) { return Requests.contains(C); });
  for (Constant *Request : Requests) {
    Request->removeDeadConstantUsers();
    cast<GlobalVariable>(Request)->eraseFromParent();
  }
  Anchor->eraseFromParent();
  M.appendModuleInlineAsm((Twine(".globl ") + abi::LibstdcxxAnchor).str());
  return true;
}

/// A table of effects may have made a function of the runtime a constructor.
static void wrapConstructors(Module &M) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global_ctors");
  if (!List)
    return;
  SmallSetVector<Function *, 2> Startups;
  for (Value *Entry : List->getInitializer()->operands())
    if (auto *F = dyn_cast<Function>(cast<User>(Entry)->getOperand(1));
        F && isOfRuntime(*F))
      Startups.insert(F);
  for (Function *F : Startups) {
    CallInst *Call = nullptr;
    Function *Wrapper = emitProcedure(
        M, "ckpt.startup", [&](IRBuilderBase &B) { Call = B.CreateCall(F); });
    F->replaceUsesWithIf(
        Wrapper, [](Use &U) { return isa<ConstantStruct>(U.getUser()); });
    skipIfAbsent(*Call);
  }
}

PreservedAnalyses WeakRuntimePass::run(Module &M, ModuleAnalysisManager &MAM) {
  bool WasIndependent = !needsRuntime(M) && !buildsLibraryClones();
  PreservedAnalyses Preserved = Pipeline.run(M, MAM);
  if (!WasIndependent || isVerified(M) ||
      none_of(M.global_values(), isOfRuntime))
    return Preserved;

  checkBindingsAtLoad(M, /*NeedsLibstdcxx=*/relaxLibraryRequest(M));
  SmallVector<CallInst *> Notifications;
  for (GlobalValue &Symbol : M.global_values()) {
    if (!isOfRuntime(Symbol))
      continue;
    Symbol.setLinkage(GlobalValue::ExternalWeakLinkage);
    for (User *U : Symbol.users())
      if (isNotification(*U) &&
          cast<CallInst>(U)->getCalledOperand() == &Symbol)
        Notifications.push_back(cast<CallInst>(U));
  }
  for (CallInst *Call : Notifications)
    skipIfAbsent(*Call);
  wrapConstructors(M);
  return PreservedAnalyses::none();
}

} // namespace ckpt
