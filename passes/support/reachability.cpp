#include "support/reachability.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ckpt {

SetVector<GlobalValue *> reachableFrom(ArrayRef<GlobalValue *> Roots) {
  SetVector<Constant *> Seen(Roots.begin(), Roots.end());
  auto AddOperands = [&](User &U) {
    for (Value *Operand : U.operands())
      if (isa_and_present<GlobalValue, ConstantExpr, ConstantAggregate>(
              Operand))
        Seen.insert(cast<Constant>(Operand));
  };
  SetVector<GlobalValue *> Globals;
  bool HasIndirectCall = false;
  for (unsigned I = 0; I < Seen.size(); ++I) {
    AddOperands(*Seen[I]);
    if (auto *Global = dyn_cast<GlobalValue>(Seen[I]))
      Globals.insert(Global);
    auto *F = dyn_cast<Function>(Seen[I]);
    if (!F)
      continue;
    for (Instruction &Inst : instructions(F)) {
      AddOperands(Inst);
      if (auto *Call = dyn_cast<CallBase>(&Inst);
          Call && Call->isIndirectCall() &&
          !std::exchange(HasIndirectCall, true))
        for (Function &Target : *F->getParent())
          if (Target.hasAddressTaken())
            Seen.insert(&Target);
    }
  }
  return Globals;
}

} // namespace ckpt
