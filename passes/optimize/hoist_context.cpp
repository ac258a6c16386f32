#include "optimize/hoist_context.h"
#include "support/llvm_compat.h"

#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ckpt {

bool staysInRegion(const Loop &L) {
  return none_of(L.blocks(),
                 [](BasicBlock *BB) { return any_of(*BB, rt::isBoundary); });
}

Backup HoistContext::backUpBefore(const Loop &L, const SCEV *Start,
                                  const SCEV *Size, Backup Original) {
  Value *Address = expandBefore(L, Start), *Bytes = expandBefore(L, Size);
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  B.SetCurrentDebugLocation(Original.call()->getDebugLoc());
  Backup Hoisted = Backup::create(B, Address, Bytes);
  if (auto Found = LikelyIn.find(Original.call()); Found != LikelyIn.end())
    LikelyIn.insert({Hoisted.call(), Foreseen(Found->second)});
  return Hoisted;
}

AllocaInst *HoistContext::createVariable(Instruction &Reset, Value *Initial) {
  IRBuilder<> B(&Reset.getFunction()->front().front());
  AllocaInst *Variable =
      Variables.emplace_back(B.CreateAlloca(Initial->getType()));
  B.SetInsertPoint(&Reset);
  B.CreateStore(Initial, Variable);
  return Variable;
}

Instruction *HoistContext::insertIf(Value *Condition, Instruction *At) {
  DomTreeUpdater Updater(DT, DomTreeUpdater::UpdateStrategy::Eager);
  Instruction *Then = SplitBlockAndInsertIfThen(
      Condition, At, /*Unreachable=*/false,
      MDBuilder(At->getContext()).createBranchWeights(1, 15), &Updater, &LI);
  SE.forgetBlockAndLoopDispositions();
  return Then;
}

void HoistContext::guard(Backup B, Value *Condition) {
  moveBefore(*B.call(), *insertIf(Condition, B.call()));
  Guarded.insert(B.call());
}

void HoistContext::reportHoisted(Backup B, StringRef Name, StringRef What) {
  ORE.emit([&] {
    return OptimizationRemark(PassName, Name, B.call())
           << "hoisted a backup out of its loop " << ore::NV("How", What);
  });
}

} // namespace ckpt
