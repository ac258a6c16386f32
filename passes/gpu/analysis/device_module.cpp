#include "gpu/analysis/device_module.h"

#include "gpu/ptx/lift.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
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

std::vector<std::unique_ptr<Module>> loadDeviceModules(const Module &Host) {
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
      ptx::lift(*Found.emplace_back(std::move(Device)));
  }
  return Found;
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

FunctionCallee declareInImage(Module &Host, StringRef Name,
                              FunctionType *Type) {
  FunctionCallee Callee = Host.getOrInsertFunction(Name, Type);
  cast<Function>(Callee.getCallee())
      ->setVisibility(GlobalValue::HiddenVisibility);
  return Callee;
}

std::string sourceName(const GlobalValue &Symbol) {
  std::string Mangled = Symbol.getName().str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isFunction())
    return demangle(Mangled);
  std::unique_ptr<char, void (*)(void *)> Name(
      Demangler.getFunctionName(nullptr, nullptr), std::free);
  return Name.get();
}

} // namespace ckpt
