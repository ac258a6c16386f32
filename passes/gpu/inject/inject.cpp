// --ckpt-inject. Each kernel stays as it is, so that it can be analysed and
// timed, and gains a copy that the runtime launches in its place when it must:
//
//   kernel__ckpt_inject(arguments..., Order order) {
//     if (!__ckpt_inject_is_chosen(&order))     // the same for a whole block,
//       return kernel(arguments...);            // so no barrier diverges
//     Thread thread;
//     __ckpt_inject_begin(&thread, &order);
//     kernel(arguments..., &thread);            // instrumented: see sites.cpp
//     __ckpt_inject_end(&thread);
//   }

#include "gpu/inject/inject.h"
#include "gpu-ckpt/inject/abi.h"
#include "gpu/analysis/device_module.h"
#include "gpu/analysis/kernel_writes.h"
#include "gpu/cloning.h"
#include "gpu/inject/sites.h"
#include "gpu/log/clone.h"
#include "gpu/passes.h"
#include "support/ir_marks.h"
#include "support/runtime_function.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

static cl::opt<std::string> SupportPath(
    "ckpt-inject", cl::value_desc("bitcode"),
    cl::desc("Build for fault injection, with this library of device code"));

// The default lets a block of 1,024 threads share 65,536 registers.
static cl::opt<unsigned> MaxRegisters(
    "ckpt-max-injectable-registers", cl::Hidden, cl::init(64),
    cl::desc("The registers for each thread of a kernel's injectable copy"));

namespace ckpt {

constexpr StringLiteral CopySuffix = "__ckpt_inject";

#define RUNTIME_FUNCTION(Variable, Name)                                       \
  constexpr RuntimeFunction Variable(#Name, decltype (&(Name))())
RUNTIME_FUNCTION(IsChosen, __ckpt_inject_is_chosen);
RUNTIME_FUNCTION(Begin, __ckpt_inject_begin);
RUNTIME_FUNCTION(End, __ckpt_inject_end);
#undef RUNTIME_FUNCTION

bool injectsFaults() { return !SupportPath.empty(); }

template <class T> static Type *storageFor(LLVMContext &Context) {
  static_assert(alignof(T) == sizeof(uint64_t));
  return ArrayType::get(Type::getInt64Ty(Context), sizeof(T) / alignof(T));
}

static Function *declareCopy(Function &Kernel) {
  Function *Copy = declareWithPointer(Kernel, Kernel.getName() + CopySuffix);
  Copy->setLinkage(Kernel.getLinkage());
  Copy->copyAttributesFrom(&Kernel);
  for (Attribute::AttrKind Kind : {Attribute::Memory, Attribute::WillReturn,
                                   Attribute::MustProgress, Attribute::NoSync})
    Copy->removeFnAttr(Kind);
  // A copy with more registers might not fit the blocks that the kernel does.
  if (!Copy->hasFnAttribute("nvvm.maxntid") &&
      !Copy->hasFnAttribute("nvvm.maxnreg"))
    Copy->addFnAttr("nvvm.maxnreg", std::to_string(MaxRegisters));
  passByValue(*Copy, sizeof(inject::Order));
  return Copy;
}

/// Calls a clone of the kernel with the arguments of its copy.
static CallInst *callBody(IRBuilderBase &B, Function &Body, Value *Last) {
  SmallVector<Value *> Arguments(
      make_pointer_range(B.GetInsertBlock()->getParent()->args()));
  assert(Arguments.size() == Body.arg_size() &&
         "the copy and the clone each have one extra parameter");
  Arguments.back() = Last;
  // The copy's own arguments are private to it already.
  for (Argument &Parameter : Body.args())
    Parameter.removeAttr(Attribute::ByVal);
  return B.CreateCall(&Body, Arguments);
}

/// Emits the injectable copy of \p Kernel, and adds to \p Calls the calls in it
/// that are to be inlined.
static void addCopy(Function &Kernel, SiteInstrumenter &Instrumenter,
                    SmallVectorImpl<CallInst *> &Calls) {
  LLVMContext &Context = Kernel.getContext();
  Function *Copy = declareCopy(Kernel);
  Value *Order = std::prev(Copy->arg_end());
  IRBuilder<> B(BasicBlock::Create(Context, "", Copy));
  auto *Counting = BasicBlock::Create(Context, "counting", Copy);
  auto *Plain = BasicBlock::Create(Context, "plain", Copy);
  Value *Thread = B.CreateAlloca(storageFor<inject::Thread>(Context));
  Calls.push_back(IsChosen.call(B, {Order}));
  B.CreateCondBr(B.CreateIsNotNull(Calls.back()), Counting, Plain);

  B.SetInsertPoint(Counting);
  Calls.push_back(Begin.call(B, {Thread, Order}));
  Calls.push_back(callBody(B, *Instrumenter.instrumented(Kernel), Thread));
  Calls.push_back(End.call(B, {Thread}));
  B.CreateRetVoid();

  B.SetInsertPoint(Plain);
  Function *Body = cloneWithPointer(Kernel);
  stripDebugInfo(*Body);
  Calls.push_back(callBody(B, *Body, Thread));
  B.CreateRetVoid();
}

void addInjectableCopies(Module &Device) {
  SmallVector<Function *> Kernels = kernelsIn(Device);
  if (Kernels.empty() || !claimModule(Device, InjectedFlag))
    return;

  SiteInstrumenter Instrumenter(Device);
  SmallVector<CallInst *> Calls;
  for (Function *Kernel : Kernels)
    addCopy(*Kernel, Instrumenter, Calls);
  if (!linkDeviceSupport(Device, SupportPath))
    return;
  for (CallInst *Call : Calls) {
    Function *Callee = Call->getCalledFunction();
    InlineFunctionInfo Info;
    if (InlineFunction(*Call, Info).isSuccess() && Callee->use_empty())
      Callee->eraseFromParent();
  }
}

/// Returns an inject::Kernel for what \p R registers: \p Device, which \p Plain
/// registers, or its logging clone. The two count as one kernel.
static Constant *describe(const Registration &R, const Registration &Plain,
                          const Function &Device) {
  Module &M = *R.Call->getModule();
  IRBuilder<> B(R.Call);
  bool IsClone = &R != &Plain;
  StringRef PrivateTo = cast<GlobalValue>(Plain.Handle)->hasLocalLinkage()
                            ? M.getSourceFileName()
                            : StringRef();
  uint64_t Id = xxh3_64bits((Plain.DeviceName + " " + PrivateTo).str()) | 1;
  KernelWrites Writes = findKernelWrites(Device);
  Constant *Kernel = ConstantStruct::getAnon(
      {R.Handle, registerVariant(R, CopySuffix),
       B.getInt64(Device.arg_size() + IsClone), B.getInt64(Id),
       B.CreateGlobalString(Plain.DeviceName), B.CreateGlobalString(PrivateTo),
       B.CreateGlobalString(Writes.Varies.Cause),
       ConstantFP::get(B.getDoubleTy(), Writes.neededTolerance().value_or(-1)),
       B.getInt64(IsClone)});
  return new GlobalVariable(M, Kernel->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, Kernel,
                            "ckpt.injectable");
}

void registerInjectableCopies(Module &Host) {
  SmallVector<Registration> Registrations = findRegistrations(Host);
  if (Registrations.empty() || !claimModule(Host, InjectedFlag))
    return;
  // A stub's parameters are not the kernel's: the host's ABI splits structs.
  std::vector<std::unique_ptr<Module>> Devices = loadDeviceModules(Host);
  for (const Registration &R : Registrations) {
    StringRef Name = R.DeviceName;
    Name.consume_back(LogCloneSuffix);
    Function *Kernel =
        Devices.empty() ? nullptr : Devices.back()->getFunction(Name);
    if (!R.IsKernel || !Kernel || Kernel->isDeclaration())
      continue;
    const Registration &Plain = *find_if(
        Registrations, [&](auto &Other) { return Other.DeviceName == Name; });
    Constant *Description = describe(R, Plain, *Kernel);
    IRBuilder<> B(R.Call);
    B.CreateCall(
        declareInImage(Host, "__ckpt_inject_add_kernel",
                       FunctionType::get(B.getVoidTy(), B.getPtrTy(), false)),
        Description);
  }
}

// The host executor does not wait for these passes. It calls both functions
// itself, as it links the two sides.

PreservedAnalyses InjectFaultsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!injectsFaults() || !M.getTargetTriple().isNVPTX())
    return PreservedAnalyses::all();
  addInjectableCopies(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses RegisterInjectablePass::run(Module &M,
                                              ModuleAnalysisManager &) {
  if (!injectsFaults() || M.getTargetTriple().isNVPTX())
    return PreservedAnalyses::all();
  registerInjectableCopies(M);
  return PreservedAnalyses::none();
}

} // namespace ckpt
