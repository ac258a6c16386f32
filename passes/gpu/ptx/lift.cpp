#include "gpu/ptx/lift.h"

#include "gpu/ptx/lifter.h"
#include "support/runtime_function.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ckpt::ptx {

/// Returns a function that does what \p Asm does, or null.
static Function *translate(const InlineAsm &Asm, Module &M) {
  Function *F = Function::Create(Asm.getFunctionType(),
                                 GlobalValue::InternalLinkage, "ckpt.ptx", M);
  if (!Lifter(Asm, *F).run()) {
    F->eraseFromParent();
    return nullptr;
  }
  assert(!verifyFunction(*F, &errs()));
  removeUnreachableBlocks(*F);
  SmallVector<AllocaInst *> Registers;
  for (Instruction &I : F->front())
    if (auto *Register = dyn_cast<AllocaInst>(&I))
      Registers.push_back(Register);
  DominatorTree Dominators(*F);
  PromoteMemToReg(Registers, Dominators);
  return F;
}

/// \p Name is what follows "llvm.nvvm.atomic." in the intrinsic's name.
static Value *liftAtomic(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  auto Order = AtomicOrdering::SequentiallyConsistent;
  Value *At = Call.getArgOperand(0), *Source = Call.getArgOperand(1);
  if (Name.starts_with("cas."))
    return B.CreateExtractValue(
        B.CreateAtomicCmpXchg(At, Source, Call.getArgOperand(2), MaybeAlign(),
                              Order, Order),
        0);
  using A = AtomicRMWInst;
  A::BinOp Op =
      StringSwitch<A::BinOp>(Name.split('.').first)
          .Case("add", Call.getType()->isIntegerTy() ? A::Add : A::FAdd)
          .Case("exch", A::Xchg)
          .Case("and", A::And)
          .Case("or", A::Or)
          .Case("xor", A::Xor)
          // NVPTX compares these as signed, whatever the source's type was.
          .Case("min", A::Min)
          .Case("max", A::Max)
          .Case("inc", A::UIncWrap)
          .Case("dec", A::UDecWrap)
          .Default(A::BAD_BINOP);
  return Op == A::BAD_BINOP
             ? nullptr
             : B.CreateAtomicRMW(Op, At, Source, MaybeAlign(), Order);
}

/// All lanes match if the lanes that match any one of them are all.
static Value *liftMatchAll(CallInst &Call, bool IsWide) {
  IRBuilder<> B(&Call);
  Value *Mask = Call.getArgOperand(0);
  Value *Same = B.CreateIntrinsic(IsWide ? Intrinsic::nvvm_match_any_sync_i64
                                         : Intrinsic::nvvm_match_any_sync_i32,
                                  {Mask, Call.getArgOperand(1)});
  Value *All =
      B.CreateICmpEQ(Same, B.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync,
                                             {Mask, B.getTrue()}));
  Value *Both =
      B.CreateInsertValue(PoisonValue::get(Call.getType()),
                          B.CreateSelect(All, Same, B.getInt32(0)), 0);
  return B.CreateInsertValue(Both, All, 1);
}

static bool liftIntrinsic(CallInst &Call) {
  StringRef Name = calleeName(Call);
  Value *Lifted = nullptr;
  if (Name.consume_front("llvm.nvvm.atomic."))
    Lifted = liftAtomic(Call, Name);
  else if (Name.consume_front("llvm.nvvm.match.all.sync."))
    Lifted = liftMatchAll(Call, Name == "i64p");
  if (Lifted) {
    Call.replaceAllUsesWith(Lifted);
    Call.eraseFromParent();
  }
  return Lifted;
}

/// In a kernel's own body, a thread exits by returning.
static bool liftExit(CallInst &Call, const InlineAsm &Asm) {
  if (StringRef(Asm.getAsmString()).trim() != "exit;" ||
      Call.getFunction()->getCallingConv() != CallingConv::PTX_Kernel)
    return false;
  BasicBlock *Block = Call.getParent();
  Block->splitBasicBlock(Call.getNextNode());
  Block->getTerminator()->eraseFromParent();
  IRBuilder<>(&Call).CreateRetVoid();
  Call.eraseFromParent();
  return true;
}

void lift(Module &Device) {
  DenseMap<const InlineAsm *, Function *> Translations;
  for (Function *F : to_vector(make_pointer_range(Device))) {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I))
        Calls.push_back(Call);
    bool Changed = false;
    // Inlining moves the rest of a block, which is short if it starts at the
    // end.
    for (CallInst *Call : reverse(Calls)) {
      auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
      if (!Asm || StringRef(Asm->getAsmString()).trim().empty()) {
        Changed |= liftIntrinsic(*Call);
        continue;
      }
      if (liftExit(*Call, *Asm)) {
        Changed = true;
        continue;
      }
      auto [Known, IsNew] = Translations.try_emplace(Asm);
      if (IsNew)
        Known->second = translate(*Asm, Device);
      if (!Known->second)
        continue;
      Call->setCalledFunction(Known->second);
      Call->setAttributes({});
      InlineFunctionInfo Info;
      Changed |= InlineFunction(*Call, Info).isSuccess();
    }
    if (!Changed)
      continue;
    removeUnreachableBlocks(*F);
    for (BasicBlock &Block : *F)
      SimplifyInstructionsInBlock(&Block);
  }
  for (Function *Translation : make_second_range(Translations))
    if (Translation)
      Translation->eraseFromParent();
}

} // namespace ckpt::ptx
