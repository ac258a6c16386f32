#include "regions/runtime.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ckpt {

bool rt::mayUseLog(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || isa<IntrinsicInst>(Call))
    return false;
  return Call->mayThrow() || !Call->willReturn() ||
         isModSet(Call->getMemoryEffects().getModRef(IRMemLocation::Other));
}

Value *rt::logField(IRBuilderBase &B, size_t Offset) {
  Module &M = *B.GetInsertBlock()->getModule();
  GlobalVariable *Log = M.getNamedGlobal(CKPT_LOG_SYMBOL);
  if (!Log) {
    Log = new GlobalVariable(M, ArrayType::get(B.getInt8Ty(), sizeof(abi::Log)),
                             /*isConstant=*/false, GlobalValue::ExternalLinkage,
                             nullptr, CKPT_LOG_SYMBOL, nullptr,
                             GlobalValue::InitialExecTLSModel);
    Log->setAlignment(Align::Of<abi::Log>());
  }
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(),
                                      B.CreateThreadLocalAddress(Log), Offset);
}

Value *rt::isObserved(IRBuilderBase &B) {
  LoadInst *State =
      B.CreateLoad(B.getInt64Ty(), logField(B, offsetof(abi::Log, state)));
  State->setNoSanitizeMetadata();
  return B.CreateIsNotNull(B.CreateAnd(State, abi::Observed));
}

} // namespace ckpt
