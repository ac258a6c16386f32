#include "gpu/guard/descriptions.h"

#include "gpu/analysis/device_module.h"
#include "gpu/guard/guarded_launch.h"
#include "gpu/guard/pragma_check.h"
#include "gpu/inject/inject.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

/// At this priority, kernels are registered before any constructor of the
/// program runs, and removed after its destructors.
constexpr int Priority = 100;

namespace {

/// Emits the ABI's structures as constants, field by field.
class Describer : IRBuilder<> {
public:
  Describer(Module &M, const KernelTable &Kernels)
      : IRBuilder(M.getContext()), M(M), Kernels(Kernels) {}

  Constant *describe(const Stub &S, const PlanEntry *Entry) {
    const KernelWrites &Writes = S.Writes;
    Fields = {getInt64(gpu::abi::KernelVersion), S.Host, text(S.kernelName())};
    addRuntime();
    addArguments(Writes);
    addWrittenVariables(Writes);
    std::string Obstacle = obstacleToInference(S, Kernels);
    Fields.append({getInt32(Writes.CanRedirect),
                   getInt32(Writes.Prints && Obstacle.empty() &&
                            Writes.outputs().empty()),
                   Entry ? emitPlannedLaunch(S, *Entry) : null(),
                   getInt64(Entry && Entry->IsTimingOnly), text(Obstacle)});
    addFootprint(S);
    SmallVector<Constant *> Read;
    for (const GlobalVariable *Variable : Writes.ReadVariables)
      if (GlobalVariable *Shadow = Kernels.shadowOf(*Variable))
        Read.push_back(Shadow);
    addArray(Read);
    addLog(S.Log);
    return emit(ConstantStruct::getAnon(Fields));
  }

private:
  Constant *null() { return ConstantPointerNull::get(getPtrTy()); }

  Constant *text(StringRef Text) {
    return Text.empty() ? null() : CreateGlobalString(Text, "", 0, &M);
  }

  Constant *emit(Constant *Data) {
    auto *Variable = new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                                        GlobalValue::PrivateLinkage, Data,
                                        "ckpt.description");
    Variable->setAlignment(Align::Of<gpu::abi::Kernel>());
    return Variable;
  }

  /// Adds a pointer to \p Items, and their number.
  void addArray(ArrayRef<Constant *> Items) {
    Fields.append(
        {Items.empty() ? null() : emit(ConstantStruct::getAnon(Items)),
         getInt64(Items.size())});
  }

  /// Does the same with the bytes of \p Items. This relies on the target laying
  /// out T as the compiler's own machine does.
  template <class T> void addTable(ArrayRef<T> Items) {
    static_assert(std::has_unique_object_representations_v<T>);
    ArrayRef Bytes(reinterpret_cast<const uint8_t *>(Items.data()),
                   Items.size() * sizeof(T));
    Fields.append(
        {Items.empty() ? null() : emit(ConstantDataArray::get(Context, Bytes)),
         getInt64(Items.size())});
  }

  void addRuntime() {
    Type *Status = getInt32Ty(), *Pointer = getPtrTy();
    auto *Launches =
        FunctionType::get(Status, {Pointer, Pointer, Pointer}, false);
    for (FunctionCallee F :
         {injectsFaults()
              ? declareInImage(M, "__ckpt_inject_launch", Launches)
              : M.getOrInsertFunction("cudaLaunchKernelExC", Launches),
          M.getOrInsertFunction("cudaGetSymbolAddress", Status, Pointer,
                                Pointer),
          M.getOrInsertFunction("cudaGetSymbolSize", Status, Pointer, Pointer),
          M.getOrInsertFunction("cudaFuncGetAttributes", Status, Pointer,
                                Pointer),
          M.getOrInsertFunction("cudaFuncSetAttribute", Status, Pointer,
                                getInt32Ty(), getInt32Ty())})
      Fields.push_back(cast<Constant>(F.getCallee()));
  }

  void addArguments(const KernelWrites &Writes) {
    SmallVector<uint64_t> Sizes;
    for (const Argument &A : Writes.Kernel->args())
      Sizes.push_back(
          Writes.Kernel->getDataLayout().getTypeAllocSize(passedType(A)));
    addTable<uint64_t>(Sizes);
    SmallVector<Constant *> Slots;
    for (const auto &[Slot, How] : Writes.Slots) {
      assert(Slot.first < Sizes.size() &&
             "the runtime would read past the arguments");
      Slots.push_back(ConstantStruct::getAnon(
          {getInt32(Slot.first), getInt32(Slot.second),
           getInt32(How.ElementSize), getInt32(uint32_t(How.Element)),
           text(Writes.nameOf(Slot))}));
    }
    addArray(Slots);
  }

  void addWrittenVariables(const KernelWrites &Writes) {
    SmallVector<Constant *> Outputs;
    for (const auto &[Variable, How] : Writes.Variables)
      if (GlobalVariable *Shadow = Kernels.shadowOf(*Variable))
        Outputs.push_back(ConstantStruct::getAnon(
            {Shadow, getInt64(gpu::abi::WholeAllocation),
             getInt64(How.ElementSize), getInt32(uint32_t(How.Element)),
             getInt32(1), text(sourceName(*Variable))}));
    addArray(Outputs);
  }

  void addFootprint(const Stub &S) {
    ArrayRef<gpu::abi::Node> Nodes;
    ArrayRef<gpu::abi::Access> Accesses;
    if (S.hasFootprint()) {
      Nodes = S.Footprint.Nodes.nodes();
      Accesses = S.Footprint.Accesses;
    }
    addTable(Nodes);
    addTable(Accesses);
  }

  void addLog(const KernelLog &Log) {
    Fields.append({Log.Handle ? Log.Handle : null(), getInt64(Log.Traits),
                   getInt64(Log.NarrowestPiece)});
    addTable<gpu::abi::Store>(Log.Stores);
    addTable<gpu::abi::Hazard>(Log.Hazards);
    addTable<gpu::abi::Hazard>(Log.Races);
  }

  Module &M;
  const KernelTable &Kernels;
  SmallVector<Constant *> Fields;
};

} // namespace

/// Emits a function that calls \p Name on each description. Unless it
/// \p IsNeeded, it does so only if the image has the library.
static Function *emitCalls(Module &M, StringRef Name, bool IsNeeded,
                           ArrayRef<Constant *> Descriptions) {
  IRBuilder<> B(M.getContext());
  Function *Caller =
      Function::Create(FunctionType::get(B.getVoidTy(), false),
                       GlobalValue::InternalLinkage, "ckpt.kernels", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Caller));
  B.SetInsertPoint(B.CreateRetVoid());
  FunctionCallee Callee = declareInImage(
      M, Name, FunctionType::get(B.getVoidTy(), B.getPtrTy(), false));
  if (auto *F = cast<Function>(Callee.getCallee());
      !IsNeeded && F->isDeclaration()) {
    F->setLinkage(GlobalValue::ExternalWeakLinkage);
    F->setDSOLocal(false);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(F),
                                               B.GetInsertPoint(), false));
  }
  for (Constant *Description : Descriptions)
    B.CreateCall(Callee, Description);
  return Caller;
}

SmallVector<Constant *> describeKernels(Module &M, const KernelTable &Kernels,
                                        const PlannedKernels &Planned) {
  SmallVector<Constant *> All;
  for (const Stub &S : Kernels.stubs()) {
    auto Entry = Planned.find(&S);
    All.push_back(
        Describer(M, Kernels)
            .describe(S, Entry == Planned.end() ? nullptr : &Entry->second));
  }
  if (All.empty())
    return All;
  appendToGlobalCtors(
      M, emitCalls(M, "__ckpt_gpu_add_kernel", !Planned.empty(), All),
      Priority);
  appendToGlobalDtors(
      M, emitCalls(M, "__ckpt_gpu_remove_kernel", !Planned.empty(), All),
      Priority);
  return All;
}

} // namespace ckpt
