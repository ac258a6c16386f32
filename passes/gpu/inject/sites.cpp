// Each result is counted, and the one that ends the countdown goes through
// memory, where the runtime can damage a value of any type:
//
//   %x = fmul float %a, %b
//   if (--thread->countdown == 0) {
//     *slot = %x
//     __ckpt_inject_strike(thread, &site, slot)
//     %x = *slot
//   }

#include "gpu/inject/sites.h"

#include "gpu-ckpt/inject/abi.h"
#include "gpu/cloning.h"
#include "gpu/inject/work.h"
#include "support/runtime_function.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace ckpt {

constexpr RuntimeFunction ApplyFaults("__ckpt_inject_strike",
                                      decltype (&__ckpt_inject_strike)());

constexpr StringLiteral ToolkitFolder =
#include "inject/toolkit.inc"
    ;

/// Whether \p I computes a value, and does not merely rename or regroup one.
static bool isSite(const Instruction &I) {
  Type *Scalar = I.getType()->getScalarType();
  if (I.use_empty() || I.hasMetadata(LLVMContext::MD_nosanitize) ||
      !(Scalar->isIntOrPtrTy() || Scalar->isFloatingPointTy()))
    return false;
  // The result of a function that is defined here was a site inside that
  // function.
  if (auto *Call = dyn_cast<CallBase>(&I))
    return !Call->getCalledFunction() ||
           Call->getCalledFunction()->isDeclaration();
  return !isa<PHINode, AllocaInst, FreezeInst, BitCastInst, AddrSpaceCastInst>(
      I);
}

/// The optimiser must not reason from facts that a fault makes false.
static void forgetAssumptions(Function &F) {
  AttributeMask Facts = AttributeFuncs::getUBImplyingAttributes();
  for (Attribute::AttrKind Kind :
       {Attribute::Range, Attribute::NonNull, Attribute::NoFPClass,
        Attribute::Returned, Attribute::NoAlias})
    Facts.addAttribute(Kind);
  F.removeRetAttrs(Facts);
  for (Argument &Parameter : F.args())
    Parameter.removeAttrs(Facts);

  for (Instruction &I : make_early_inc_range(instructions(F))) {
    I.dropPoisonGeneratingAnnotations();
    I.dropUBImplyingAttrsAndMetadata({LLVMContext::MD_nosanitize});
    if (isa<AssumeInst>(I))
      I.eraseFromParent();
    else if (isa<UnreachableInst>(I))
      IRBuilder<>(&I).CreateIntrinsic(Intrinsic::trap, {});
  }
}

static bool isInLibrary(const DILocation &Location) {
  SmallString<256> Path = Location.getFilename();
  sys::path::make_absolute(Location.getDirectory(), Path);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return Path.str().contains("/lib/clang/") ||
         Path.str().contains("/include/c++/") ||
         Path.starts_with(ToolkitFolder);
}

/// Returns the innermost source location of \p I that is not in a library's
/// header, or null if that has no line.
static const DILocation *userLocation(const Instruction &I) {
  const DILocation *Location = I.getDebugLoc();
  while (Location && Location->getInlinedAt() &&
         (Location->getLine() == 0 || isInLibrary(*Location)))
    Location = Location->getInlinedAt();
  return Location && Location->getLine() ? Location : nullptr;
}

/// The optimiser drops the line of an instruction that it moves or merges. Such
/// an instruction gets that of the nearest one that its result goes into, or
/// else that of its function.
static void restoreLine(Instruction &I) {
  SmallSetVector<const Instruction *, 8> Reached;
  Reached.insert(&I);
  for (size_t Index = 0; Index != Reached.size(); ++Index) {
    if (userLocation(*Reached[Index]))
      return I.setDebugLoc(Reached[Index]->getDebugLoc());
    for (const User *U : Reached[Index]->users())
      Reached.insert(cast<Instruction>(U));
  }
  if (DISubprogram *Source = I.getFunction()->getSubprogram())
    I.setDebugLoc(
        DILocation::get(I.getContext(), Source->getLine(), 0, Source));
}

static StringRef operationOf(const Instruction &I) {
  StringRef Callee = calleeName(I);
  return Callee.empty() ? I.getOpcodeName() : Callee;
}

static bool canInstrument(const Function &F) {
  return !F.isDeclaration() && !F.isVarArg() && !F.hasKernelCallingConv();
}

SiteInstrumenter::SiteInstrumenter(Module &Device) : M(Device) {
  for (Function &F : M)
    if (canInstrument(F) && F.hasAddressTaken())
      AddressTaken.push_back(&F);
}

Constant *SiteInstrumenter::text(StringRef Text) {
  Constant *&Known = Texts[Text];
  if (!Known)
    Known = IRBuilder<>(M.getContext())
                .CreateGlobalString(Text, "ckpt_inject_text", 0, &M);
  return Known;
}

Constant *SiteInstrumenter::describe(const Instruction &I) {
  IRBuilder<> B(M.getContext());
  const DILocation *Location = userLocation(I);
  Constant *Site = ConstantStruct::getAnon(
      {text(Location
                ? sys::path::remove_leading_dotslash(Location->getFilename())
                : StringRef()),
       text(operationOf(I)), B.getInt32(Location ? Location->getLine() : 0),
       B.getInt32(M.getDataLayout().getTypeSizeInBits(I.getType())),
       B.getInt32(SiteCount++)});
  return new GlobalVariable(M, Site->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, Site,
                            "ckpt_inject_site");
}

void SiteInstrumenter::instrument(Instruction &I, Value *Slot) {
  assert(!I.isTerminator() && !isa<PHINode>(I) &&
         "no code can be inserted straight after the instruction");
  SmallVector<Use *> Uses(make_pointer_range(I.uses()));
  Value *Thread = std::prev(I.getFunction()->arg_end());
  Instruction *Next = I.getNextNode();
  IRBuilder<> B(Next);
  static_assert(offsetof(inject::Thread, countdown) == 0);
  Value *Left =
      B.CreateSub(B.CreateLoad(B.getInt64Ty(), Thread), B.getInt64(1));
  B.CreateStore(Left, Thread);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateIsNull(Left), Next, /*Unreachable=*/false,
      MDBuilder(M.getContext()).createUnlikelyBranchWeights()));
  B.CreateStore(&I, Slot);
  ApplyFaults.call(B, {Thread, describe(I), Slot});
  Instruction *Damaged = B.CreateLoad(I.getType(), Slot);

  B.SetInsertPoint(Next);
  PHINode *Result = B.CreatePHI(I.getType(), 2);
  Result->addIncoming(&I, I.getParent());
  Result->addIncoming(Damaged, Damaged->getParent());
  for (Use *U : Uses)
    U->set(Result);
}

static SmallVector<CallInst *> callsIn(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      Calls.push_back(Call);
  return Calls;
}

void SiteInstrumenter::redirectCalls(Function &F) {
  // Function pointers keep their values, so each possible target is tested for.
  for (CallInst *Call : callsIn(F))
    if (Call->isIndirectCall())
      for (Function *Target : AddressTaken)
        if (Target->getFunctionType() == Call->getFunctionType())
          promoteCallWithIfThenElse(*Call, Target);

  for (CallInst *Call : callsIn(F)) {
    Function *Callee = Call->getCalledFunction();
    if (!Callee || !canInstrument(*Callee))
      continue;
    SmallVector<Value *> Arguments(Call->args());
    Arguments.push_back(std::prev(F.arg_end()));
    Function *Version = instrumented(*Callee);
    CallInst *Redirected = CallInst::Create(Version, Arguments);
    Redirected->setCallingConv(Version->getCallingConv());
    Redirected->setAttributes(
        Version->getAttributes().removeFnAttributes(M.getContext()));
    ReplaceInstWithInst(Call, Redirected);
  }
}

Function *SiteInstrumenter::instrumented(Function &F) {
  if (Function *Known = Versions.lookup(&F))
    return Known;
  Function *Version = Versions[&F] = cloneWithPointer(F);
  forgetAssumptions(*Version);
  redirectCalls(*Version);

  SmallVector<Instruction *> Sites;
  const DataLayout &DL = M.getDataLayout();
  uint64_t Bytes = 1;
  Align Alignment;
  for (Instruction &I : instructions(Version))
    if (isSite(I)) {
      Sites.push_back(&I);
      restoreLine(I);
      Bytes = std::max<uint64_t>(Bytes, DL.getTypeAllocSize(I.getType()));
      Alignment = std::max(Alignment, DL.getABITypeAlign(I.getType()));
    }
  countWork(*Version);
  IRBuilder<> B(&Version->front().front());
  AllocaInst *Slot = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Bytes));
  Slot->setAlignment(Alignment);
  for (Instruction *I : Sites)
    instrument(*I, Slot);
  stripDebugInfo(*Version);
  return Version;
}

} // namespace ckpt
