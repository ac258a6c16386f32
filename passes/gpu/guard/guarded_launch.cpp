// Only the launch site knows the clauses, and only the kernel's stub knows
// which kernel it is. The stub may be in another file or behind a pointer, so
// the two meet in a thread-local variable:
//
//   site:  request = {__ckpt_gpu_launch, clauses...}
//          __ckpt_gpu_pending = &request
//          stub(arguments...)
//          if (__ckpt_gpu_pending) abort()     // ckpt did not compile the stub
//
//   stub:  if (request = exchange(__ckpt_gpu_pending, null))
//            fill in the rest of request->launch, and call request->run
//          else
//            cudaLaunchKernel(...)
//
// The arguments are evaluated before the request is made, and only once. When
// the stub is inlined, the test folds away. If the site calls cudaLaunchKernel
// or its like instead, the runtime's replacement for that takes the request.

#include "gpu/guard/guarded_launch.h"

#include "gpu/guard/section.h"
#include "support/diagnostics.h"
#include "support/runtime_function.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using ckpt::gpu::abi::Launch;
using ckpt::gpu::abi::Output;
using ckpt::gpu::abi::Request;
using ckpt::gpu::abi::WholeAllocation;

namespace ckpt {
namespace {

/// A planned launch retries as often as a pragma with no `retries` clause.
constexpr int64_t PlannedRetries = 3;

/// The values with which to fill in an abi::Output.
struct OutputValues {
  Value *Data, *Count;
  uint64_t ElementSize, Element;
  bool IsVariable;
  Value *Name;
};

using OutputList = SmallVector<OutputValues>;

/// Fills in the ABI's structures, which are laid out as in the compiler.
class Emitter : public IRBuilder<> {
public:
  explicit Emitter(Instruction *Before)
      : IRBuilder(Before), M(*Before->getModule()) {}

  Value *at(Value *Base, size_t Offset) {
    return CreateConstInBoundsGEP1_64(getInt8Ty(), Base, Offset);
  }

  void set(Value *Base, size_t Offset, Value *V) {
    CreateStore(V, at(Base, Offset));
  }

  Value *allocate(size_t Bytes) {
    BasicBlock &Entry = GetInsertBlock()->getParent()->getEntryBlock();
    return IRBuilder<>(&Entry, Entry.begin())
        .CreateAlloca(ArrayType::get(getInt64Ty(), divideCeil(Bytes, 8)));
  }

  Value *pendingRequest() {
    StringRef Name = "__ckpt_gpu_pending";
    GlobalVariable *Pending = M.getNamedGlobal(Name);
    if (!Pending) {
      Pending = new GlobalVariable(
          M, getPtrTy(), /*isConstant=*/false, GlobalValue::LinkOnceODRLinkage,
          null(), Name, nullptr, GlobalValue::GeneralDynamicTLSModel);
      Pending->setComdat(M.getOrInsertComdat(Name));
    }
    return CreateThreadLocalAddress(Pending);
  }

  FunctionType *typeOfGuard() {
    return FunctionType::get(getInt32Ty(), getPtrTy(), /*isVarArg=*/false);
  }
  FunctionCallee guard() {
    return declareInImage(M, "__ckpt_gpu_launch", typeOfGuard());
  }

  Constant *null() { return ConstantPointerNull::get(getPtrTy()); }

  /// Adds \p Count units of \p Stride bytes from \p First on, or with no count
  /// the whole allocation.
  void addSection(OutputList &To, OutputValues Base, uint64_t Stride,
                  Value *First, Value *Count) {
    if (!Count) {
      Base.Count = getInt64(WholeAllocation);
      return To.push_back(Base);
    }
    // A negative count must be too long for its allocation, not all of it.
    Value *Longest = getInt64(INT64_MAX / std::max<uint64_t>(Stride, 1));
    Count = CreateSelect(CreateICmpULT(Count, Longest), Count, Longest);
    OutputValues &Section = To.emplace_back(Base);
    Section.Data = CreatePtrAdd(Base.Data, CreateMul(First, getInt64(Stride)));
    Section.Count = CreateMul(Count, getInt64(Stride / Base.ElementSize));
    // The kernel is given the pointer itself, which must lie in some output.
    Base.Count = getInt64(0);
    if (First != Base.Count)
      To.push_back(Base);
  }

  /// Sets the pointer at \p Field, and the count that follows it.
  void setOutputs(Value *Guarded, size_t Field, const OutputList &Outputs) {
    Value *Array =
        Outputs.empty() ? null() : allocate(Outputs.size() * sizeof(Output));
    for (auto [Index, O] : enumerate(Outputs)) {
      Value *Entry = at(Array, Index * sizeof(Output));
      set(Entry, offsetof(Output, data), O.Data);
      set(Entry, offsetof(Output, count), O.Count);
      set(Entry, offsetof(Output, elementSize), getInt64(O.ElementSize));
      set(Entry, offsetof(Output, element), getInt32(O.Element));
      set(Entry, offsetof(Output, isVariable), getInt32(O.IsVariable));
      set(Entry, offsetof(Output, name), O.Name);
    }
    set(Guarded, Field, Array);
    set(Guarded, Field + sizeof(void *), getInt64(Outputs.size()));
  }

  Module &M;
};

/// Leaves out an item that is neither a pointer nor a device variable.
OutputList listOf(Emitter &E, ArrayRef<ClauseItem> Items,
                  const KernelTable &Kernels) {
  OutputList List;
  for (const ClauseItem &Item : Items) {
    GlobalVariable *Shadow = Kernels.findShadow(Item.data());
    if (Shadow || Item.isPointer())
      E.addSection(List,
                   {Shadow ? Shadow : Item.data(), nullptr, Item.elementSize(),
                    Item.element(), bool(Shadow), Item.nameString()},
                   Item.stride(), Item.first(),
                   Item.isSection() && !Shadow ? Item.count() : nullptr);
  }
  return List;
}

OutputList listOf(Emitter &E, ArrayRef<std::string> Items, const Stub &S,
                  Value *Guarded) {
  OutputList List;
  for (const std::string &Text : Items) {
    Expected<Section> Item = emitSection(E, Text, *S.Writes.Kernel, Guarded);
    if (!Item) {
      E.getContext().emitError("--ckpt-plan: cannot use '" + Text + "' for '" +
                               S.kernelName() +
                               "': " + toString(Item.takeError()));
      continue;
    }
    bool IsFloat = Item->Element != gpu::abi::Element::Bits;
    E.addSection(List,
                 {Item->Pointer, nullptr,
                  IsFloat ? sizeOf(Item->Element) : Item->Stride,
                  uint64_t(Item->Element), false, E.CreateGlobalString(Text)},
                 Item->Stride, Item->First, Item->Count);
  }
  return List;
}

void setConfiguration(Emitter &E, Value *Guarded, const Stub &S) {
  auto Popped = [&](unsigned Index) {
    return S.Configuration->getArgOperand(Index);
  };
  E.CreateMemCpy(E.at(Guarded, offsetof(Launch, grid)), Align(), Popped(0),
                 Align(), sizeof(Launch::grid));
  E.CreateMemCpy(E.at(Guarded, offsetof(Launch, block)), Align(), Popped(1),
                 Align(), sizeof(Launch::block));
  E.set(Guarded, offsetof(Launch, sharedBytes),
        E.CreateLoad(E.getInt64Ty(), Popped(2)));

  Value *Stream = E.CreateLoad(E.getPtrTy(), Popped(3));
  if (S.Launch->getCalledOperand()->getName().ends_with("_ptsz")) {
    constexpr uint64_t StreamPerThread = 2;
    Stream = E.CreateSelect(
        E.CreateIsNull(Stream),
        E.CreateIntToPtr(E.getInt64(StreamPerThread), E.getPtrTy()), Stream);
  }
  E.set(Guarded, offsetof(Launch, stream), Stream);
  E.set(Guarded, offsetof(Launch, arguments), S.arguments());
  E.set(Guarded, offsetof(Launch, attributes), E.null());
  E.set(Guarded, offsetof(Launch, attributeCount), E.getInt64(0));
}

void abortIfUnanswered(const PragmaSite &Site) {
  auto *Invoke = dyn_cast<InvokeInst>(Site.Launch);
  Emitter E(
      Invoke ? &SplitEdge(Invoke->getParent(), Invoke->getNormalDest())->front()
             : Site.Launch->getNextNode());
  E.SetInsertPoint(SplitBlockAndInsertIfThen(
      E.CreateIsNotNull(E.CreateLoad(E.getPtrTy(), E.pendingRequest())),
      E.GetInsertPoint(), /*Unreachable=*/true));
  E.SetCurrentDebugLocation(Site.Launch->getDebugLoc());
  std::string Message = "ckpt: " + placeOf(*Site.Marker) +
                        ": the kernel ran unguarded; compile the file that "
                        "defines it with this ckpt\n";
  E.CreateCall(E.M.getOrInsertFunction("write", E.getInt64Ty(), E.getInt32Ty(),
                                       E.getPtrTy(), E.getInt64Ty()),
               {E.getInt32(2), E.CreateGlobalString(Message),
                E.getInt64(Message.size())});
  E.CreateCall(E.M.getOrInsertFunction("abort", E.getVoidTy()));
}

} // namespace

void emitRequest(const PragmaSite &Site, const KernelTable &Kernels) {
  assert(Site.Launch && "the pragma was not checked");
  Emitter E(Site.Launch);
  Value *Made = E.allocate(sizeof(Request));
  Value *Guarded = E.at(Made, offsetof(Request, launch));
  E.set(Made, offsetof(Request, run), E.guard().getCallee());
  E.set(Guarded, offsetof(Launch, file), Site.file());
  E.set(Guarded, offsetof(Launch, line), Site.line());
  E.set(Guarded, offsetof(Launch, isTmr), Site.isTmr());
  E.set(Guarded, offsetof(Launch, maxRetries), Site.retries());
  E.set(Guarded, offsetof(Launch, tolerance), Site.tolerance());
  E.set(Guarded, offsetof(Launch, sample), Site.sample());
  E.setOutputs(Guarded, offsetof(Launch, outputs),
               listOf(E, Site.Outs, Kernels));
  E.setOutputs(Guarded, offsetof(Launch, inputs), listOf(E, Site.Ins, Kernels));
  E.set(Guarded, offsetof(Launch, infersOutputs),
        E.getInt32(Site.Outs.empty()));
  E.set(Guarded, offsetof(Launch, canRedirect),
        E.getInt32(Site.allowsRedirection()));
  E.CreateStore(Made, E.pendingRequest());
  abortIfUnanswered(Site);
}

void emitAnswer(const Stub &S, Constant *Description) {
  Emitter E(S.Launch);
  Value *Pending = E.pendingRequest();
  Value *Made = E.CreateLoad(E.getPtrTy(), Pending);
  Instruction *Answer, *Plain;
  SplitBlockAndInsertIfThenElse(E.CreateIsNotNull(Made),
                                S.Launch->getIterator(), &Answer, &Plain);
  S.Launch->moveBefore(Plain->getIterator());

  E.SetInsertPoint(Answer);
  E.CreateStore(E.null(), Pending);
  Value *Guarded = E.at(Made, offsetof(Request, launch));
  E.set(Guarded, offsetof(Launch, kernel), Description);
  setConfiguration(E, Guarded, S);
  E.CreateCall(E.typeOfGuard(),
               E.CreateLoad(E.getPtrTy(), E.at(Made, offsetof(Request, run))),
               Guarded);
}

Function *emitPlannedLaunch(const Stub &S, const PlanEntry &Entry) {
  Module &M = *S.Host->getParent();
  IRBuilder<> B(M.getContext());
  Function *Planned =
      Function::Create(FunctionType::get(B.getInt32Ty(), B.getPtrTy(), false),
                       GlobalValue::InternalLinkage, "ckpt.planned", M);
  Planned->setUWTableKind(UWTableKind::Default);
  Value *Guarded = Planned->getArg(0);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Planned));
  ReturnInst *Return = B.CreateRet(B.getInt32(0));

  Emitter E(Return);
  const DISubprogram *Source = S.Writes.Kernel->getSubprogram();
  E.set(Guarded, offsetof(Launch, file),
        E.CreateGlobalString(Source ? Source->getFilename()
                                    : StringRef(M.getSourceFileName())));
  E.set(Guarded, offsetof(Launch, line),
        E.getInt32(Source ? Source->getLine() : 0));
  if (Entry.IsTmr)
    E.set(Guarded, offsetof(Launch, isTmr), E.getInt32(1));
  E.set(Guarded, offsetof(Launch, maxRetries), E.getInt64(PlannedRetries));
  E.set(Guarded, offsetof(Launch, tolerance),
        ConstantFP::get(E.getDoubleTy(), Entry.Tolerance));
  E.set(Guarded, offsetof(Launch, sample),
        ConstantFP::get(E.getDoubleTy(), Entry.Sample));
  E.setOutputs(Guarded, offsetof(Launch, outputs),
               listOf(E, Entry.Outs, S, Guarded));
  E.setOutputs(Guarded, offsetof(Launch, inputs),
               listOf(E, Entry.Ins, S, Guarded));
  E.set(Guarded, offsetof(Launch, infersOutputs), E.getInt32(1));
  E.set(Guarded, offsetof(Launch, canRedirect), E.getInt32(1));
  Return->setOperand(0, E.CreateCall(E.guard(), Guarded));
  return Planned;
}

} // namespace ckpt
