#include "optimize/foreseen.h"

#include "support/llvm_compat.h"
#include "support/runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ckpt {

constexpr const char *MarkerName = "__ckpt_foreseen";

std::optional<ArrayGuess> ArrayGuess::of(Value *Element, const Instruction &At,
                                         const DominatorTree &DT,
                                         ScalarEvolution &SE) {
  constexpr unsigned MaxSteps = 16;
  SmallSetVector<Value *, 8> Steps;
  Steps.insert(Element);
  Value *Array = nullptr;
  for (unsigned I = 0; I < Steps.size(); ++I) {
    Value *V = Steps[I];
    if (I == MaxSteps)
      return std::nullopt;
    if (DT.dominates(V, &At))
      Array = Array ? Array : V;
    else if (auto *Indexed = dyn_cast<GetElementPtrInst>(V))
      Steps.insert(Indexed->getPointerOperand());
    else if (auto *Phi = dyn_cast<PHINode>(V))
      insertRange(Steps, Phi->incoming_values());
    else if (auto *Select = dyn_cast<SelectInst>(V))
      insertRange(Steps, drop_begin(Select->operands()));
    else
      return std::nullopt;
  }
  if (!Array)
    return std::nullopt;
  return ArrayGuess{Array, Address::of(Array, SE).Base,
                    Address::of(Element, SE).Offset};
}

bool ArrayGuess::matches(const ArrayGuess &Other) const {
  // An unrolled vector loop has offsets as large as this.
  constexpr int64_t MaxDistance = 256;
  return Base == Other.Base && std::abs(Offset - Other.Offset) < MaxDistance;
}

bool Foreseen::isOne(const Instruction &I) {
  return calleeName(I) == MarkerName;
}

std::optional<Foreseen> Foreseen::match(Instruction &I) {
  if (!isOne(I))
    return std::nullopt;
  return Foreseen(cast<CallInst>(I));
}

void Foreseen::create(IRBuilderBase &B, const ArrayGuess &Array, Value *Start,
                      Value *Size) {
  FunctionCallee Marker = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      MarkerName, B.getVoidTy(), B.getPtrTy(), B.getInt64Ty(), B.getPtrTy(),
      B.getInt64Ty());
  // It keeps its place among calls, and is in the way of no load or store.
  auto *F = cast<Function>(Marker.getCallee());
  F->setOnlyAccessesInaccessibleMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setNoSync();
  // Two notes merged into one would have no constant offset.
  F->addFnAttr(Attribute::NoMerge);
  for (unsigned Pointer : {0, 2})
    F->addParamAttr(Pointer, noCapture(B.getContext()));
  B.CreateCall(Marker, {Array.Pointer, B.getInt64(Array.Offset), Start, Size});
}

ArrayGuess Foreseen::array(ScalarEvolution &SE) const {
  Value *Pointer = Call->getArgOperand(0);
  return {Pointer, Address::of(Pointer, SE).Base,
          cast<ConstantInt>(Call->getArgOperand(1))->getSExtValue()};
}

void Foreseen::erase() const {
  SmallVector<WeakTrackingVH, 4> Operands;
  for (Value *Argument : Call->args())
    Operands.emplace_back(Argument);
  Call->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
}

} // namespace ckpt
