#include "gpu/analysis/device_module.h"

#include "gpu/ptx/lift.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

static cl::list<std::string>
    DevicePaths("ckpt-device-ir", cl::value_desc("file"),
                cl::desc("The device side of a CUDA file being compiled"));

static cl::opt<bool>
    Separable("ckpt-separable",
              cl::desc("Device code may use that of other files (-fgpu-rdc)"));

namespace ckpt {

bool isCompiledSeparately() { return Separable; }

std::vector<std::unique_ptr<Module>> loadDeviceModules(const Module &Host,
                                                       bool LiftsPtx) {
  // Messages and plans use the names of the kernels' parameters.
  LLVMContext &Context = Host.getContext();
  scope_exit Restore([&, Discards = Context.shouldDiscardValueNames()] {
    Context.setDiscardValueNames(Discards);
  });
  Context.setDiscardValueNames(false);

  std::vector<std::unique_ptr<Module>> Found;
  // One command may compile several files.
  for (const std::string &Path : DevicePaths) {
    SMDiagnostic Problem;
    std::unique_ptr<Module> Device =
        parseIRFile(Path, Problem, Host.getContext());
    if (!Device)
      Host.getContext().emitError("cannot read '" + Path +
                                  "': " + Problem.getMessage());
    else if (Device->getSourceFileName() == Host.getSourceFileName())
      Found.push_back(std::move(Device));
  }
  if (LiftsPtx)
    for (Module &Device : make_pointee_range(Found))
      ptx::lift(Device);
  return Found;
}

SmallVector<Function *> kernelsIn(Module &Device) {
  SmallVector<Function *> Kernels;
  for (Function &F : Device)
    if (F.hasKernelCallingConv() && !F.isDeclaration())
      Kernels.push_back(&F);
  return Kernels;
}

Type *passedType(const Argument &Parameter) {
  return Parameter.hasByValAttr() ? Parameter.getParamByValType()
                                  : Parameter.getType();
}

bool linkDeviceSupport(Module &Device, StringRef Path) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> Support =
      parseIRFile(Path, Problem, Device.getContext());
  if (!Support) {
    Device.getContext().emitError("cannot read '" + Path +
                                  "': " + Problem.getMessage());
    return false;
  }
  for (NamedMDNode &Node : make_early_inc_range(Support->named_metadata()))
    Support->eraseNamedMetadata(&Node);
  Support->setDataLayout(Device.getDataLayout());
  for (Function &F : *Support)
    for (StringRef Kind : {"target-cpu", "target-features"})
      F.removeFnAttr(Kind);
  return !Linker::linkModules(
      Device, std::move(Support), Linker::LinkOnlyNeeded,
      [](Module &M, const StringSet<> &Linked) {
        for (StringRef Name : Linked.keys())
          M.getNamedValue(Name)->setLinkage(GlobalValue::InternalLinkage);
      });
}

SmallVector<Registration> findRegistrations(Module &Host) {
  SmallVector<Registration> Found;
  for (StringRef Name : {"__cudaRegisterFunction", "__cudaRegisterVar"})
    if (Function *Register = Host.getFunction(Name))
      for (User *U : Register->users()) {
        auto *Call = dyn_cast<CallBase>(U);
        StringRef DeviceName;
        if (Call && getConstantStringInfo(Call->getArgOperand(2), DeviceName))
          if (auto *Handle = dyn_cast<Constant>(Call->getArgOperand(1)))
            Found.push_back(
                {Call, Handle, DeviceName, Name.ends_with("Function")});
      }
  return Found;
}

Constant *registerVariant(const Registration &Plain, StringRef Suffix) {
  IRBuilder<> B(Plain.Call);
  auto *Handle = new GlobalVariable(
      *Plain.Call->getModule(), B.getInt8Ty(), /*isConstant=*/false,
      GlobalValue::InternalLinkage, B.getInt8(0), "ckpt.handle");
  Value *Name = B.CreateGlobalString((Plain.DeviceName + Suffix).str());
  Instruction *Again = B.Insert(Plain.Call->clone());
  Again->setOperand(1, Handle);
  Again->setOperand(2, Name);
  Again->setOperand(3, Name);
  return Handle;
}

FunctionCallee declareInImage(Module &Host, StringRef Name,
                              FunctionType *Type) {
  FunctionCallee Callee = Host.getOrInsertFunction(Name, Type);
  cast<Function>(Callee.getCallee())
      ->setVisibility(GlobalValue::HiddenVisibility);
  return Callee;
}

StringRef portableName(const GlobalValue &Symbol) {
  return Symbol.getName().split("__intern__").first.split("__static__").first;
}

std::string sourceName(const GlobalValue &Symbol) {
  std::string Mangled = portableName(Symbol).str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isFunction())
    return demangle(Mangled);
  std::unique_ptr<char, void (*)(void *)> Name(
      Demangler.getFunctionName(nullptr, nullptr), std::free);
  return Name.get();
}

std::string describePlace(const Instruction &I) {
  const DILocation *At = I.getDebugLoc();
  At = At ? At->getInlinedAtLocation() : nullptr;
  if (!At || At->getLine() == 0)
    return "";
  return (" (" + sys::path::filename(At->getFilename()) + ":" +
          Twine(At->getLine()) + ")")
      .str();
}

} // namespace ckpt
