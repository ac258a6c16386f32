// Retargeting drops what no kernel uses, refuses what the host cannot run, and
// puts the device library's functions in the place of the GPU's.

#include "gpu/host/retarget.h"

#include "gpu/analysis/device_module.h"
#include "gpu/host/memory_spaces.h"
#include "gpu/host/waits.h"
#include "gpu/ptx/lift.h"
#include "support/reachability.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

static std::string replacementName(const Function &F) {
  std::string Name = (ReplacementPrefix + F.getName()).str();
  replace(Name, '.', '_');
  return Name;
}

static bool hasReplacement(const Function &F, const Module &Library) {
  const Function *Replacement = Library.getFunction(replacementName(F));
  return Replacement && Replacement->getFunctionType() == F.getFunctionType();
}

/// Whether a GPU or its libraries would provide \p G, and no file of a program.
static bool isBuiltIn(const GlobalValue &G) {
  return any_of(std::array<StringRef, 5>{"llvm.", "__nv", "__ckpt_", "cuda",
                                         ptx::LibraryPrefix},
                [&](StringRef Prefix) {
                  return G.getName().starts_with(Prefix);
                }) ||
         G.getName().starts_with("__cuda");
}

/// Returns an empty string if the host can run \p I.
static std::string whatIsUnsupported(const Instruction &I,
                                     const Module &Library) {
  for (const Value *Operand : I.operands()) {
    if (auto *Asm = dyn_cast<InlineAsm>(Operand);
        Asm && !Asm->getAsmString().empty())
      return ("the inline assembly '" +
              StringRef(Asm->getAsmString()).trim(" \t\n{").split('\n').first +
              "'")
          .str();
    auto *Global = dyn_cast<GlobalValue>(Operand->stripInBoundsOffsets());
    if (!Global || !Global->isDeclaration() ||
        Global->getAddressSpace() == SharedAddressSpace ||
        Global->getName().starts_with("__ckpt_") ||
        (isCompiledSeparately() && !isBuiltIn(*Global)))
      continue;
    auto *F = dyn_cast<Function>(Global);
    if (!F || ((!F->isIntrinsic() || F->isTargetIntrinsic()) &&
               !hasReplacement(*F, Library)))
      return "'" + demangle(Global->getName()) + "'" +
             (isBuiltIn(*Global) ? ""
                                 : ", which this file does not define; compile "
                                   "with -fgpu-rdc if another does");
  }
  return "";
}

/// Returns the user's line, and not that of the header that wraps an intrinsic.
static DebugLoc outermostLocation(const Instruction &I) {
  const DILocation *Location = I.getDebugLoc();
  return Location ? Location->getInlinedAtLocation() : nullptr;
}

static bool checkSupported(Module &Device, const Module &Library) {
  StringSet<> Reported;
  for (Function &F : Device)
    for (Instruction &I : instructions(F))
      if (std::string What = whatIsUnsupported(I, Library);
          !What.empty() && Reported.insert(What).second)
        F.getContext().diagnose(DiagnosticInfoUnsupported(
            F, "the host executor does not support " + What,
            outermostLocation(I)));
  return Reported.empty();
}

/// Whether other files may use \p G. They launch a kernel through its stub.
static bool isExported(const GlobalValue &G) {
  auto *F = dyn_cast<Function>(&G);
  return isCompiledSeparately() && !G.hasLocalLinkage() && !isBuiltIn(G) &&
         G.getAddressSpace() != SharedAddressSpace &&
         !(F && F->hasKernelCallingConv());
}

static void dropUnreachable(Module &Device, SmallVector<GlobalValue *> Roots) {
  removeFromUsedLists(Device, [](Constant *) { return true; });
  for (GlobalObject &Object : Device.global_objects())
    if (isExported(Object) && !Object.isDiscardableIfUnused())
      Roots.push_back(&Object);
  SetVector<GlobalValue *> Needed = reachableFrom(Roots);
  for (GlobalObject &Object : Device.global_objects()) {
    Object.setComdat(nullptr);
    if (auto *F = dyn_cast<Function>(&Object); F && !Needed.contains(F))
      F->deleteBody();
    if (!Object.isDeclaration() && !isExported(Object))
      Object.setLinkage(GlobalValue::InternalLinkage);
  }
}

static void renameExported(Module &Device, const Module &Library) {
  for (GlobalObject &Object : Device.global_objects()) {
    auto *F = dyn_cast<Function>(&Object);
    if (!isExported(Object) ||
        (F && F->isDeclaration() && hasReplacement(*F, Library)))
      continue;
    Object.setName(DevicePrefix + Object.getName());
    Object.setVisibility(GlobalValue::HiddenVisibility);
  }
}

/// Headers compute some values in assembly that most kernels never use.
static void dropUnusedAssembly(Module &Device) {
  for (Function &F : Device)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm() &&
                                               Call->use_empty() &&
                                               Call->onlyReadsMemory())
        Call->eraseFromParent();
}

static void adoptTarget(Module &M, const Module &Host) {
  StripDebugInfo(M);
  for (NamedMDNode &Node : make_early_inc_range(M.named_metadata()))
    M.eraseNamedMetadata(&Node);
  M.setTargetTriple(Host.getTargetTriple());
  M.setDataLayout(Host.getDataLayout());
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    for (StringRef Kind :
         {"target-cpu", "target-features", "tune-cpu", "frame-pointer"})
      F.removeFnAttr(Kind);
    // A barrier runs other threads in the middle of this one.
    F.removeFnAttr(Attribute::NoRecurse);
    F.removeFnAttr(Attribute::NoCallback);
    F.setCallingConv(CallingConv::C);
    for (Instruction &I : instructions(F)) {
      if (getAtomicSyncScopeID(&I))
        setAtomicSyncScopeID(&I, SyncScope::System);
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        Call->setCallingConv(CallingConv::C);
        Call->removeFnAttr(Attribute::Convergent);
      }
    }
  }
}

static bool linkReplacements(Module &Device, std::unique_ptr<Module> Library) {
  for (Function *F : to_vector(make_pointer_range(Device))) {
    if (!F->isDeclaration() || !hasReplacement(*F, *Library))
      continue;
    FunctionCallee Replacement =
        Device.getOrInsertFunction(replacementName(*F), F->getFunctionType());
    for (User *U : F->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Call->setAttributes({});
    F->replaceAllUsesWith(Replacement.getCallee());
    F->eraseFromParent();
  }
  if (Linker::linkModules(Device, std::move(Library), Linker::LinkOnlyNeeded))
    return false;

  for (Function &F : Device) {
    if (!F.getName().starts_with(ReplacementPrefix))
      continue;
    F.setLinkage(GlobalValue::InternalLinkage);
    for (User *U : to_vector(F.users()))
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledFunction() == &F) {
        InlineFunctionInfo Info;
        InlineFunction(*Call, Info);
      }
  }
  return true;
}

bool retargetToHost(Module &Device, ArrayRef<GlobalValue *> Roots,
                    std::unique_ptr<Module> Library, const Module &Host) {
  dropUnreachable(Device, to_vector(Roots));
  dropUnusedAssembly(Device);
  lowerMemorySpaces(Device);
  if (!checkSupported(Device, *Library))
    return false;
  addImplicitWaits(Device);
  unlockSharedAtomics(Device);
  renameExported(Device, *Library);
  adoptTarget(Device, Host);
  adoptTarget(*Library, Host);
  return linkReplacements(Device, std::move(Library));
}

} // namespace ckpt
