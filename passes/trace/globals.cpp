// Tells the runtime which globals are the module's, and who else can reach
// them.

#include "trace/hooks.h"
#include "trace/origins.h"
#include "trace/trace.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt::trace {

/// Whether the runtime must know of \p GV. A constant matters only if it holds
/// addresses, through which other objects could escape.
static bool isObject(const GlobalVariable &GV) {
  return !GV.isDeclarationForLinker() && GV.getAddressSpace() == 0 &&
         !GV.getName().starts_with("llvm.") &&
         !GV.getName().starts_with("ckpt.") &&
         (!GV.isConstant() || GV.getInitializer()->needsRelocation());
}

/// Returns how code that is not traced can reach \p V, judging by its uses.
static Reach reachOfUses(const Value &V, const FunctionSet &Traced) {
  Reach Widest = ByPointer;
  for (const User *U : V.users()) {
    if (auto *I = dyn_cast<Instruction>(U)) {
      if (!Traced.contains(I->getFunction()))
        return Always;
    } else if (isa<GlobalAlias>(U)) {
      Widest = std::max({Widest, ByName, reachOfUses(*U, Traced)});
    } else if (isa<GlobalValue>(U)) {
      // The `used` attribute says that assembly may name it.
      if (U->getName() == "llvm.used" || U->getName() == "llvm.compiler.used")
        return Always;
    } else {
      Widest = std::max(Widest, reachOfUses(*U, Traced));
    }
  }
  return Widest;
}

static Reach reachOf(const GlobalVariable &GV, const FunctionSet &Traced) {
  if (GV.hasSection() || (GV.isInterposable() && !GV.hasCommonLinkage()))
    return Always;
  return std::max(GV.hasLocalLinkage() ? ByPointer : ByName,
                  reachOfUses(GV, Traced));
}

/// Replaces \p GV with a global that is a byte longer, so that a pointer to its
/// end cannot be taken for one to the next global.
static GlobalVariable *pad(GlobalVariable &GV) {
  Constant *Padded = ConstantStruct::getAnon(
      {GV.getInitializer(),
       ConstantInt::get(Type::getInt8Ty(GV.getContext()), 0)});
  auto *New = new GlobalVariable(*GV.getParent(), Padded->getType(),
                                 /*isConstant=*/false, GV.getLinkage(), Padded,
                                 "", &GV);
  New->copyAttributesFrom(&GV);
  New->setComdat(GV.getComdat());
  New->setAlignment(GV.getParent()->getDataLayout().getPreferredAlign(&GV));
  New->copyMetadata(&GV, 0);
  New->takeName(&GV);
  GV.replaceAllUsesWith(New);
  GV.eraseFromParent();
  return New;
}

/// Declares the start or end of the section of analysed code. The linker
/// defines it if the image has any such code.
static Constant *sectionBound(Module &M, StringRef Prefix) {
  auto *Bound = new GlobalVariable(
      M, Type::getInt8Ty(M.getContext()), /*isConstant=*/true,
      GlobalValue::ExternalWeakLinkage, nullptr, Prefix + CodeSection);
  Bound->setVisibility(GlobalValue::HiddenVisibility);
  return Bound;
}

void announceModule(Module &M, const FunctionSet &Traced) {
  SmallVector<std::pair<GlobalVariable *, Reach>> Objects;
  for (GlobalVariable &GV : M.globals())
    if (isObject(GV))
      Objects.emplace_back(&GV, reachOf(GV, Traced));

  IRBuilder<> B(M.getContext());
  Function *Constructor = Function::createWithDefaultAttr(
      FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage, 0,
      "ckpt.trace_module", &M);
  // The runtime finds the image by its return address.
  Constructor->addFnAttr("disable-tail-calls", "true");
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  hook::Module(B, sectionBound(M, "__start_"), sectionBound(M, "__stop_"),
               uint64_t(Traced.contains(M.getFunction("main"))));

  for (auto [GV, HowReached] : Objects) {
    uint64_t Size = M.getDataLayout().getTypeAllocSize(GV->getValueType());
    if (!GV->isConstant() && HowReached != Always)
      GV = pad(*GV);
    Value *Address = GV;
    if (GV->isThreadLocal())
      Address = B.CreateThreadLocalAddress(GV);
    hook::Global(B, Address, Size, uint64_t(HowReached));
    if (!GV->isConstant())
      hook::Name(B, Address, B.CreateGlobalString(nameOf(*GV), "ckpt.name"));
  }
  announceDescribed(B, Traced);
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, /*Priority=*/1);
}

} // namespace ckpt::trace
