// Tells the runtime of each local that stays in memory. The runtime tracks it
// as an object for as long as its function runs.

#include "trace/hooks.h"
#include "trace/origins.h"
#include "trace/trace.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ckpt::trace {

LocalNames promoteLocals(Function &F, const Origins &Calls) {
  LocalNames Names;
  if (Calls.maySave(F))
    for (Instruction &I : instructions(F))
      if (auto *Local = dyn_cast<AllocaInst>(&I);
          Local &&
          (!isAllocaPromotable(Local) || Calls.isCarriedAcrossSave(*Local)))
        Names[Local] = nameOf(*Local);

  // Lifetime markers would let two objects share an address.
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (I.isLifetimeStartOrEnd())
      I.eraseFromParent();

  // Unoptimised code may count on its locals after a longjmp.
  if (F.callsFunctionThatReturnsTwice())
    return Names;
  SmallVector<AllocaInst *> Scalars;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca() && isAllocaPromotable(Local) &&
        !Names.contains(Local))
      Scalars.push_back(Local);
  DominatorTree DT(F);
  PromoteMemToReg(Scalars, DT);
  return Names;
}

/// Adds a byte to \p Local, so that a pointer to its end cannot be taken for
/// one to the next local, and tells the runtime of it.
static void padAndAnnounce(AllocaInst &Local, const LocalNames &Names) {
  IRBuilder<> B(&Local);
  Value *Size =
      B.CreateMul(B.CreateZExtOrTrunc(Local.getArraySize(), B.getInt64Ty()),
                  B.getInt64(Local.getDataLayout().getTypeAllocSize(
                      Local.getAllocatedType())));
  Local.setAllocatedType(B.getInt8Ty());
  Local.setOperand(0, B.CreateAdd(Size, B.getInt64(1)));
  B.SetInsertPoint(Local.getNextNode());
  hook::Local(B, &Local, Size);
  if (auto Name = Names.find(&Local); Name != Names.end())
    hook::Name(B, &Local, B.CreateGlobalString(Name->second, "ckpt.name"));
}

/// A longjmp ends the locals of the frames that it leaves.
static void leaveAfterJump(CallInst &Setjmp) {
  IRBuilder<> B(&Setjmp);
  Value *Mark = hook::Mark(B);
  B.SetInsertPoint(Setjmp.getNextNode());
  hook::Leave(B, Mark);
}

void announceLocals(Function &F, const LocalNames &Names) {
  bool HasLocals =
      any_of(F.args(), [](Argument &A) { return A.hasByValAttr(); });
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    if (auto *Local = dyn_cast<AllocaInst>(I)) {
      padAndAnnounce(*Local, Names);
      HasLocals = true;
    } else if (auto *Call = dyn_cast<CallInst>(I);
               Call && Call->canReturnTwice()) {
      leaveAfterJump(*Call);
    }
  }
  if (!HasLocals)
    return;

  IRBuilder<> B(&F.front(), F.front().begin());
  Value *Mark = hook::Mark(B);
  // The locals must also end when an exception passes that no handler takes.
  for (BasicBlock &BB : F)
    if (LandingPadInst *Pad = BB.getLandingPadInst())
      Pad->setCleanup(true);
  EscapeEnumerator Exits(F, "ckpt.leave");
  while (IRBuilder<> *Exit = Exits.Next())
    hook::Leave(*Exit, Mark);
}

} // namespace ckpt::trace
