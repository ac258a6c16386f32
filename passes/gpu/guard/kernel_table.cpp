#include "gpu/guard/kernel_table.h"

#include "gpu/analysis/device_module.h"
#include "gpu/guard/pragma_check.h"
#include "gpu/log/clone.h"
#include "support/runtime_function.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace ckpt {

static CallBase *findCall(Function &F, StringRef Prefix) {
  for (Instruction &I : instructions(F))
    if (isa<CallInst>(I) && calleeName(I).starts_with(Prefix))
      return cast<CallInst>(&I);
  return nullptr;
}

std::string Stub::kernelName() const { return sourceName(*Writes.Kernel); }

KernelTable::KernelTable(Module &Host) {
  SmallVector<Registration> Registrations = findRegistrations(Host);
  if (!Registrations.empty() || isCompiledSeparately())
    Devices = loadDeviceModules(Host);
  if (Devices.empty())
    return;

  // The file that defines an `extern __device__` variable registers it.
  for (const GlobalVariable &Variable : Devices.back()->globals())
    if (Variable.isDeclaration() &&
        Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED)
      Shadows[Variable.getName()] = Host.getOrInsertGlobal(
          Variable.getName(), Type::getInt8Ty(Host.getContext()));

  for (const Registration &R : Registrations)
    if (auto *Shadow = dyn_cast<GlobalVariable>(R.Handle))
      Shadows[R.DeviceName] = Shadow;

  std::vector<std::unique_ptr<Module>> Unlifted;
  if (whyNoLogClones(*Devices.back()).empty())
    Unlifted = loadDeviceModules(Host, /*LiftsPtx=*/false);
  for (const Registration &R : Registrations) {
    auto *F = dyn_cast<Function>(R.Handle);
    if (!F)
      continue;
    KernelWrites Writes;
    KernelFootprint Footprint;
    for (const std::unique_ptr<Module> &Device : Devices)
      if (const Function *Kernel = Device->getFunction(R.DeviceName);
          Kernel && !Kernel->isDeclaration()) {
        KernelWrites Found = findKernelWrites(*Kernel);
        Writes.add(Found);
        Footprint.add(Found);
      }
    CallBase *Configuration = findCall(*F, "__cudaPopCallConfiguration");
    CallBase *Launch = findCall(*F, "cudaLaunchKernel");
    if (!Writes.Kernel || !Configuration || !Launch)
      continue;
    Stubs.push_back({F,
                     Configuration,
                     Launch,
                     std::move(Writes),
                     std::move(Footprint),
                     {}});
    planLog(Stubs.back(), R, Unlifted.empty() ? Devices : Unlifted);
  }
}

void KernelTable::planLog(Stub &S, const Registration &R,
                          ArrayRef<std::unique_ptr<Module>> Unlifted) const {
  KernelLog &Log = S.Log;
  for (const std::unique_ptr<Module> &Device : Unlifted)
    if (Function *Kernel = Device->getFunction(R.DeviceName);
        Kernel && !Kernel->isDeclaration())
      Log.add(*Kernel, S.Footprint);
  if (Log.Obstacle.empty())
    Log.Obstacle = obstacleToInference(S, *this);
  if (Log.Obstacle.empty() && !S.hasFootprint())
    Log.Obstacle = "is too large";
  if (Log.Obstacle.empty() && Log.Traits & gpu::abi::Log::HasAtomics &&
      Log.mayReadOwnWrites())
    Log.Obstacle = "has atomics, and may read what it has written";
  if (Log.Obstacle.empty())
    Log.registerClone(R);
}

const Stub *KernelTable::findStub(const Value *Callee) const {
  const Stub *Found =
      find_if(Stubs, [&](const Stub &S) { return S.Host == Callee; });
  return Found == Stubs.end() ? nullptr : Found;
}

const Stub *KernelTable::findLaunched(const CallBase &Launch) const {
  for (const Value *Operand : Launch.operands())
    if (const Stub *S = findStub(Operand);
        S && (Operand == Launch.getCalledOperand() || isLaunchByCall(Launch)))
      return S;
  return nullptr;
}

bool isLaunchFunction(StringRef Name) {
  Name.consume_back("_ptsz");
  return is_contained({"cudaLaunchKernel", "cudaLaunchKernelEx",
                       "cudaLaunchKernelExC", "cudaLaunchCooperativeKernel"},
                      Name);
}

bool isLaunchByCall(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && Callee->getName().contains("cudaLaunch") &&
         isLaunchFunction(StringRef(sourceName(*Callee)).split('<').first);
}

GlobalVariable *KernelTable::findShadow(const Value *Address) const {
  const Value *Base = getUnderlyingObject(Address);
  for (const auto &Entry : Shadows)
    if (Entry.second == Base)
      return Entry.second;
  return nullptr;
}

} // namespace ckpt
