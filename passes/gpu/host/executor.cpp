// For --ckpt-gpu=host, this pass links a CUDA file's device IR into its host
// module. It retargets the IR, gives each kernel an entry, and has the module
// register those and the real device variables with the host executor.

#include "gpu-ckpt/host/abi.h"
#include "gpu/analysis/device_module.h"
#include "gpu/host/census.h"
#include "gpu/host/children.h"
#include "gpu/host/entry.h"
#include "gpu/host/retarget.h"
#include "gpu/inject/inject.h"
#include "gpu/log/clone.h"
#include "gpu/passes.h"
#include "support/ir_marks.h"
#include "support/runtime_function.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

static cl::opt<std::string> LibraryFolder(
    "ckpt-host-executor", cl::value_desc("folder"),
    cl::desc("Run kernels on the host, with the libraries in this folder"));

static cl::opt<std::string>
    CudaRuntime("ckpt-cuda-runtime", cl::value_desc("archive"),
                cl::desc("The library that the host executor replaces"));

namespace ckpt {

constexpr RuntimeFunction RegisterKernel("__ckpt_host_add_kernel",
                                         decltype (&__ckpt_host_add_kernel)());
constexpr RuntimeFunction
    RegisterVariable("__ckpt_host_register_variable",
                     decltype (&__ckpt_host_register_variable)());

constexpr RuntimeFunction
    UseThreadStream("__ckpt_host_use_thread_stream",
                    decltype (&__ckpt_host_use_thread_stream)());

/// Returns the symbols that the archive at \p Path defines. If it cannot be
/// read there are none, and the linker later names what is missing.
static StringSet<> symbolsIn(const Twine &Path) {
  StringSet<> Names;
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return Names;
  if (auto Archive = expectedToOptional(object::Archive::create(**File)))
    for (const object::Archive::Symbol &Symbol : (*Archive)->symbols())
      Names.insert(Symbol.getName());
  return Names;
}

static bool isInCudaLibrary(StringRef Name) {
  return any_of(
      std::array{"cublas", "cufft", "curand", "cusparse", "cusolver", "cudnn"},
      [=](StringRef Prefix) { return Name.starts_with(Prefix); });
}

/// Defines a function such as cudaMemcpyAsync_ptsz as a call of \p Plain,
/// during which the default stream is the thread's own.
static void definePerThreadForm(Function &F, StringRef Plain) {
  F.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  UseThreadStream.call(B, {B.getInt32(1)});
  CallInst *Result = B.CreateCall(
      F.getParent()->getOrInsertFunction(Plain, F.getFunctionType()),
      SmallVector<Value *>(make_pointer_range(F.args())));
  Result->setAttributes(F.getAttributes());
  UseThreadStream.call(B, {B.getInt32(0)});
  B.CreateRet(Result);
}

static void resolveRuntimeCalls(Module &Host) {
  StringSet<> Real = symbolsIn(CudaRuntime);
  StringSet<> Supported = symbolsIn(LibraryFolder + "/libckpt_cuda_host.a");
  for (Function *Called : to_vector(make_pointer_range(Host))) {
    Function &F = *Called;
    StringRef Name = F.getName();
    if (!F.isDeclaration() || Supported.empty() || Supported.contains(Name) ||
        !(Real.contains(Name) || isInCudaLibrary(Name)))
      continue;
    if ((Name.consume_back("_ptsz") || Name.consume_back("_ptds")) &&
        Supported.contains(Name)) {
      definePerThreadForm(F, Name);
      continue;
    }
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Host.getContext().diagnose(DiagnosticInfoUnsupported(
            *Call->getFunction(),
            "the host executor does not support '" + Name + "'",
            Call->getDebugLoc()));
  }
}

/// Emits a function that registers each of \p Symbols, given an array of their
/// handles. It is all that the two modules need to share.
static Function *emitRegistrar(Module &Device, ArrayRef<GlobalValue *> Symbols,
                               unsigned Architecture) {
  IRBuilder<> B(Device.getContext());
  Function *Registrar = Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, "ckpt.register_device", Device);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Registrar));
  for (auto [Index, Symbol] : enumerate(Symbols)) {
    Value *Handle = B.CreateLoad(
        B.getPtrTy(),
        B.CreateConstGEP1_64(B.getPtrTy(), Registrar->getArg(0), Index));
    if (auto *Kernel = dyn_cast<Function>(Symbol))
      RegisterKernel.call(B, {Handle, describeKernel(*Kernel, Architecture)});
    else
      RegisterVariable.call(B,
                            {Handle, Symbol,
                             B.getInt64(Device.getDataLayout().getTypeAllocSize(
                                 Symbol->getValueType()))});
  }
  B.CreateRetVoid();
  return Registrar;
}

/// Returns 80 for sm_80.
static unsigned architectureOf(const Module &Device) {
  unsigned Number = 0;
  for (const Function &F : Device)
    if (StringRef Name = F.getFnAttribute("target-cpu").getValueAsString();
        F.hasKernelCallingConv() && Name.consume_front("sm_"))
      Name.consumeInteger(10, Number);
  return Number;
}

/// Under -fgpu-rdc, Clang hands the function that registers the file's symbols
/// to the device linker's code. There is none here, so this calls it directly.
static void registerOnLoad(Module &Host) {
  for (Function &F : Host)
    if (F.getName().starts_with("__cudaRegisterLinkedBinary"))
      for (User *U : to_vector(F.users())) {
        auto *Call = cast<CallBase>(U);
        IRBuilder<> B(Call);
        B.CreateCall(cast<Function>(Call->getArgOperand(0)),
                     Call->getArgOperand(1));
        Call->eraseFromParent();
      }
}

static void linkDeviceSide(Module &Host, std::unique_ptr<Module> Device,
                           ArrayRef<Registration> Registrations) {
  unsigned Architecture = architectureOf(*Device);
  SmallVector<Function *> Children = findChildKernels(*Device);
  addLogClones(*Device);
  if (injectsFaults())
    addInjectableCopies(*Device);

  SmallVector<GlobalValue *> Symbols;
  SmallVector<Constant *> Handles;
  for (const Registration &R : Registrations)
    if (GlobalValue *Symbol = Device->getNamedValue(R.DeviceName);
        Symbol && !Symbol->isDeclaration()) {
      Symbols.push_back(Symbol);
      Handles.push_back(R.Handle);
    }

  countUniformValues(*Device);

  SMDiagnostic Problem;
  std::string Path = LibraryFolder + "/ckpt/host-device.bc";
  std::unique_ptr<Module> Library =
      parseIRFile(Path, Problem, Host.getContext());
  if (!Library)
    return Host.getContext().emitError("cannot read '" + Path +
                                       "': " + Problem.getMessage());
  if (!retargetToHost(*Device, Symbols, std::move(Library), Host))
    return;
  describeChildKernels(Children, Architecture);

  if (Registrations.empty())
    return void(Linker::linkModules(Host, std::move(Device)));

  Function *Registrar = emitRegistrar(*Device, Symbols, Architecture);
  std::string Name = Registrar->getName().str();
  IRBuilder<> B(Registrations.front().Call);
  auto *Type = ArrayType::get(B.getPtrTy(), Handles.size());
  B.CreateCall(Host.getOrInsertFunction(Name, Registrar->getFunctionType()),
               {new GlobalVariable(
                   Host, Type, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                   ConstantArray::get(Type, Handles), "ckpt.handles")});
  if (!Linker::linkModules(Host, std::move(Device)))
    Host.getFunction(Name)->setLinkage(GlobalValue::InternalLinkage);
}

PreservedAnalyses HostExecutorPass::run(Module &M, ModuleAnalysisManager &) {
  if (takesCensus() && M.getTargetTriple().isNVPTX())
    M.getContext().emitError("--ckpt-census needs --ckpt-gpu=host");
  if (LibraryFolder.empty() || !claimModule(M, HostExecutorFlag))
    return PreservedAnalyses::all();
  if (injectsFaults())
    registerInjectableCopies(M);
  SmallVector<Registration> Registrations = findRegistrations(M);
  if (auto Devices = loadDeviceModules(M);
      !Devices.empty() && (!Registrations.empty() || isCompiledSeparately()))
    linkDeviceSide(M, std::move(Devices.back()), Registrations);
  for (const Registration &R : Registrations)
    R.Call->eraseFromParent();
  registerOnLoad(M);
  resolveRuntimeCalls(M);
  return PreservedAnalyses::none();
}

} // namespace ckpt
