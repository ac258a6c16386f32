// The entry is a nest of loops over the threads, with the kernel inlined in it:
//
//   void entry(void **arguments, const Place *first, const uint32_t *count) {
//     Place place = *first;
//     for (z < count[2]) for (y < count[1]) for (x < count[0]) {
//       place.thread = first->thread + {x, y, z};
//       kernel(*arguments...);   // its special registers are read from `place`
//     }
//   }
//
// So the special registers become induction variables, and the host's optimiser
// can vectorise across threads.

#include "gpu/host/entry.h"

#include "gpu-ckpt/host/abi.h"
#include "gpu/analysis/device_module.h"
#include "gpu/host/retarget.h"
#include "support/ir_marks.h"
#include "support/reachability.h"
#include "support/runtime_function.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ckpt {

static bool asksForPlace(const Instruction &I) {
  return calleeName(I) == "__ckpt_host_place";
}

static host::Schedule scheduleFor(Function &Kernel,
                                  const SetVector<GlobalValue *> &Reached) {
  // A function in another file may wait too.
  if (any_of(Reached, [](GlobalValue *G) {
        return G->getName().starts_with("__ckpt_host_wait_") ||
               (isa<Function>(G) && G->getName().starts_with(DevicePrefix) &&
                !G->hasLocalLinkage() && G->isDeclaration());
      }))
    return host::Schedule::Fibres;
  for (GlobalValue *Global : Reached)
    if (auto *F = dyn_cast<Function>(Global);
        F && F != &Kernel && any_of(instructions(F), asksForPlace))
      return host::Schedule::OneByOne;
  return host::Schedule::Loop;
}

static SmallVector<Value *> loadArguments(IRBuilderBase &B, Function &Kernel,
                                          Value *List) {
  SmallVector<Value *> Values;
  for (Argument &Parameter : Kernel.args()) {
    Value *Bytes =
        B.CreateLoad(B.getPtrTy(), B.CreateConstGEP1_32(B.getPtrTy(), List,
                                                        Parameter.getArgNo()));
    if (!Parameter.hasByValAttr()) {
      Values.push_back(
          B.CreateAlignedLoad(Parameter.getType(), Bytes, Align(1)));
      continue;
    }
    AllocaInst *Copy = B.CreateAlloca(passedType(Parameter));
    Copy->setAlignment(
        std::max(Copy->getAlign(), Parameter.getParamAlign().valueOrOne()));
    B.CreateMemCpy(
        Copy, Copy->getAlign(), Bytes, Align(1),
        Kernel.getDataLayout().getTypeAllocSize(passedType(Parameter)));
    Values.push_back(Copy);
  }
  return Values;
}

/// Threads that neither wait nor use atomics may run in any order, unless they
/// would share the kernel's stack variables. Returns the group that their
/// accesses have been put in, or null.
static MDNode *markIndependent(Function &Kernel) {
  auto IsOrdered = [](Instruction &I) {
    return isa<AllocaInst>(I) || I.isAtomic() || I.isVolatile() ||
           (isa<CallBase>(I) && I.mayWriteToMemory() && !asksForPlace(I) &&
            !isa<IntrinsicInst>(I));
  };
  if (any_of(instructions(Kernel), IsOrdered) ||
      any_of(Kernel.args(), [](Argument &A) {
        return A.hasByValAttr() && !A.onlyReadsMemory();
      }))
    return nullptr;
  MDNode *Group = MDNode::getDistinct(Kernel.getContext(), {});
  for (Instruction &I : instructions(Kernel))
    if (I.mayReadOrWriteMemory())
      I.setMetadata(LLVMContext::MD_access_group,
                    uniteAccessGroups(
                        I.getMetadata(LLVMContext::MD_access_group), Group));
  return Group;
}

static void markParallel(Instruction &Latch, MDNode *Group) {
  LLVMContext &Context = Latch.getContext();
  MDNode *Parallel = MDNode::get(
      Context, {MDString::get(Context, "llvm.loop.parallel_accesses"), Group});
  MDNode *Loop = MDNode::getDistinct(Context, {nullptr, Parallel});
  Loop->replaceOperandWith(0, Loop);
  Latch.setMetadata(LLVMContext::MD_loop, Loop);
}

static Function *createEntry(Function &Kernel, host::Schedule Schedule) {
  IRBuilder<> B(Kernel.getContext());
  Type *Pointer = B.getPtrTy(), *Index = B.getInt32Ty();
  Function *Entry = Function::Create(
      FunctionType::get(B.getVoidTy(), {Pointer, Pointer, Pointer}, false),
      GlobalValue::InternalLinkage, Kernel.getName() + ".threads",
      Kernel.getParent());
  // No region runs it, so it needs no clone.
  Entry->addFnAttr(UntrackedAttribute);
  Entry->addFnAttr(KernelEntryAttribute);
  Entry->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Entry));
  B.SetInsertPoint(B.CreateRetVoid());

  AllocaInst *Place =
      B.CreateAlloca(ArrayType::get(B.getInt8Ty(), sizeof(host::Place)));
  Place->setAlignment(Align::Of<host::Place>());
  B.CreateMemCpy(Place, Place->getAlign(), Entry->getArg(1), Place->getAlign(),
                 sizeof(host::Place));
  SmallVector<Value *> Arguments = loadArguments(B, Kernel, Entry->getArg(0));

  static_assert(offsetof(host::Place, thread) == 0);
  auto Element = [&](Value *Array, unsigned Axis) {
    return B.CreateConstGEP1_32(Index, Array, Axis);
  };
  Instruction *Latch = nullptr;
  for (unsigned Axis : {2, 1, 0}) {
    Value *Thread = B.CreateLoad(Index, Element(Entry->getArg(1), Axis));
    if (Schedule == host::Schedule::Loop) {
      auto [Body, Counter] = SplitBlockAndInsertSimpleForLoop(
          B.CreateLoad(Index, Element(Entry->getArg(2), Axis)),
          B.GetInsertPoint());
      B.SetInsertPoint(Body);
      Latch = Body->getParent()->getTerminator();
      Thread =
          B.CreateAdd(Thread, Counter, "", /*HasNUW=*/true, /*HasNSW=*/true);
    }
    B.CreateStore(Thread, Element(Place, Axis));
  }
  if (MDNode *Group = Latch ? markIndependent(Kernel) : nullptr)
    markParallel(*Latch, Group);

  CallInst *Call = B.CreateCall(&Kernel, Arguments);
  Call->setAttributes(
      Kernel.getAttributes().removeFnAttributes(B.getContext()));
  InlineFunctionInfo Info;
  InlineFunction(*Call, Info);
  for (Instruction &I : make_early_inc_range(instructions(Entry)))
    if (asksForPlace(I)) {
      I.replaceAllUsesWith(Place);
      I.eraseFromParent();
    }
  return Entry;
}

/// Most kernels test their index against a length, and only AVX2 has the masked
/// stores to vectorise that.
static Constant *avx2Copy(Function &Entry, host::Schedule Schedule) {
  if (Schedule != host::Schedule::Loop ||
      !Entry.getParent()->getTargetTriple().isX86())
    return Constant::getNullValue(Entry.getType());
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(&Entry, Map);
  Copy->addFnAttr("target-features", "+avx2");
  return Copy;
}

GlobalVariable *describeKernel(Function &Kernel, unsigned Architecture) {
  assert(!Kernel.getParent()->getTargetTriple().isNVPTX() &&
         "the kernel has not been retargeted");
  Module &M = *Kernel.getParent();
  const DataLayout &DL = M.getDataLayout();
  SetVector<GlobalValue *> Reached = reachableFrom({&Kernel});
  host::Schedule Schedule = scheduleFor(Kernel, Reached);

  uint64_t SharedBytes = 0;
  for (GlobalValue *Global : Reached) {
    if (Global->getAddressSpace() == SharedAddressSpace)
      SharedBytes += DL.getTypeAllocSize(Global->getValueType());
    // Across a barrier, other threads write what a restrict pointer points to.
    if (auto *F = dyn_cast<Function>(Global);
        F && Schedule == host::Schedule::Fibres)
      for (Argument &Parameter : F->args())
        Parameter.removeAttr(Attribute::NoAlias);
  }
  SmallVector<uint64_t> Sizes;
  for (Argument &Parameter : Kernel.args())
    Sizes.push_back(DL.getTypeAllocSize(passedType(Parameter)));

  auto Emit = [&](Constant *Value) {
    return new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, Value,
                              "ckpt.kernel");
  };
  IRBuilder<> B(M.getContext());
  Function *Entry = createEntry(Kernel, Schedule);
  return Emit(ConstantStruct::getAnon(
      {B.CreateGlobalString(demangle(Kernel.getName()), "ckpt.name", 0, &M),
       Entry, avx2Copy(*Entry, Schedule), B.getInt64(uint64_t(Schedule)),
       B.getInt64(Architecture), B.getInt64(SharedBytes),
       B.getInt64(Sizes.size()),
       Emit(ConstantDataArray::get(M.getContext(), Sizes))}));
}

} // namespace ckpt
