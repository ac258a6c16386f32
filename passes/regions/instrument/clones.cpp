#include "regions/instrument/clones.h"

#include "regions/backup.h"
#include "regions/image_tables.h"
#include "regions/instrument/computed_goto.h"
#include "regions/instrument/inline_asm.h"
#include "regions/instrument/link_time.h"
#include "regions/instrument/overrides.h"
#include "regions/source_lines.h"
#include "support/llvm_compat.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ckpt {

AttributeList withoutStaleAttributes(LLVMContext &Context,
                                     AttributeList Attributes,
                                     unsigned ArgumentCount) {
  AttributeMask OfFunction, OfArgument;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoFree, Attribute::NoCallback,
        Attribute::Speculatable, Attribute::Builtin, Attribute::AllocKind})
    OfFunction.addAttribute(Kind);
  OfArgument.addAttribute(Attribute::WriteOnly);
  OfArgument.addAttribute(Attribute::Initializes);
  for (Attribute::AttrKind Kind : NotKeptAttributes)
    OfArgument.addAttribute(Kind);

  Attributes = Attributes.removeFnAttributes(Context, OfFunction);
  for (unsigned I = 0; I < ArgumentCount; ++I)
    Attributes = Attributes.removeParamAttributes(Context, I, OfArgument);
  return Attributes;
}

static bool isItsOwnClone(const Function &F) {
  return F.hasFnAttribute(UntrackedAttribute) || F.onlyReadsMemory();
}

static bool allCopiesAgree(const Function &F) {
  return F.hasLinkOnceODRLinkage() || F.hasWeakODRLinkage() ||
         F.hasAvailableExternallyLinkage();
}

/// Gives \p Clone its name and linkage. The linker merges the clones of inline
/// functions, as it does their originals.
static void makeClone(Function &Clone, const Function &Original) {
  Clone.setName(GlobalValue::dropLLVMManglingEscape(Original.getName()) +
                ".ckpt");
  Clone.setLinkage(GlobalValue::InternalLinkage);
  if (allCopiesAgree(Original)) {
    Clone.setLinkage(GlobalValue::LinkOnceODRLinkage);
    Clone.setVisibility(GlobalValue::HiddenVisibility);
    Clone.setComdat(Clone.getParent()->getOrInsertComdat(Clone.getName()));
  } else {
    giveOwnGroup(Clone);
  }
  Clone.addFnAttr(CloneAttribute);
}

Function *Clones::copy(Function &F) {
  // The clone of a whole coroutine would go on running after its region ended.
  if (F.isPresplitCoroutine() || isFinished(F))
    return nullptr;
  if (isPinnedByAssembly(F))
    return wrapAsUnknown(F);
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(&F, Map);
  retargetComputedGotos(F, *Copy, Map);
  renameAssemblyLabels(*Copy);
  return Copy;
}

/// Builds the clone of a function that a table of effects describes, or of an
/// untracked function. It only calls \p F, and that call is instrumented.
Function *Clones::wrap(Function &F) {
  if (F.isVarArg() && Table.find(F))
    return nullptr;
  Function *Wrapper = Function::createWithDefaultAttr(
      F.getFunctionType(), GlobalValue::InternalLinkage, 0, "", &M);
  AttributeList Attributes =
      F.getAttributes().removeFnAttributes(M.getContext());
  Wrapper->setAttributes(Attributes.addFnAttributes(
      M.getContext(),
      AttrBuilder(M.getContext(), Wrapper->getAttributes().getFnAttrs())));
  Wrapper->setCallingConv(F.getCallingConv());

  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Wrapper));
  CallInst *Call = B.CreateCall(
      &F, SmallVector<Value *>(make_pointer_range(Wrapper->args())));
  Call->setAttributes(Attributes);
  Call->setCallingConv(F.getCallingConv());
  // This passes on the variable arguments.
  if (F.isVarArg())
    Call->setTailCallKind(CallInst::TCK_MustTail);
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  return Wrapper;
}

/// Builds the clone of a function that its assembly pins. That only tells the
/// runtime why the call cannot be undone.
Function *Clones::wrapAsUnknown(Function &F) {
  Function *Wrapper = wrap(F);
  if (!Wrapper)
    return nullptr;
  auto &Call = cast<CallInst>(Wrapper->front().front());
  Call.addFnAttr(Attribute::get(M.getContext(), UntrackedAttribute));
  IRBuilder<> B(&Call);
  emitUnknown(B, Call,
              "'" + demangle(F.getName()) +
                  "' (it is naked, or its assembly has a label that other code "
                  "may use)");
  return Wrapper;
}

void Clones::reserve(Function &F) {
  if (!isItsOwnClone(F))
    if (Function *Copy = copy(F))
      Reserved[&F] = Copy;
}

Function *Clones::cloneOf(Function &F) {
  const Effects *Described = Table.find(F);
  // The trial of a destructor must not run an untracked function, even if only
  // its definition says what it is.
  bool IsGuarded = F.hasFnAttribute(UntrackedAttribute) && !F.onlyReadsMemory();
  if (Described
          ? Described->size() == 1 && Described->front().TheKind == Effect::None
          : isItsOwnClone(F) && !IsGuarded)
    return &F;
  if (!Described && !IsGuarded && F.isDeclaration())
    return nullptr;
  auto [Entry, IsNew] = Made.try_emplace(&F);
  if (!IsNew)
    return Entry->second;

  Function *Clone = nullptr;
  if (Described || IsGuarded)
    Clone = wrap(F);
  else if (auto *Early = Reserved.find(&F); Early != Reserved.end())
    Clone = std::exchange(Early->second, nullptr);
  else
    Clone = copy(F);
  if (Clone) {
    makeClone(*Clone, F);
    New.push_back({&F, Clone});
  }
  return Entry->second = Clone;
}

Function *Clones::forCall(Function &Callee) {
  if (isItsOwnClone(Callee))
    return &Callee;
  bool IsFinal = allCopiesAgree(Callee) ||
                 (Callee.isDSOLocal() && !Callee.isInterposable());
  return IsFinal && !Table.find(Callee) ? cloneOf(Callee) : nullptr;
}

/// Whether \p F may be called from another module or through a pointer. Direct
/// calls to an inline function do not count, since each module has its own
/// copy.
static bool isReachableFromElsewhere(const Function &F) {
  if (any_of(F.users(), IsaPred<GlobalIFunc>))
    return false;
  if (!F.isDeclarationForLinker() && !F.isDiscardableIfUnused())
    return true;
  // Only the loader calls these initialisers, and it runs in no region.
  if (F.getName().starts_with("_GLOBAL__") ||
      F.getSection() == ".text.startup" || F.getName().starts_with("__ckpt_") ||
      F.getName().starts_with("ckpt."))
    return false;
  // A deferred module lists described functions as used only to keep them.
  F.removeDeadConstantUsers();
  return F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                           /*IgnoreAssumeLikeCalls=*/true,
                           /*IgnoreLLVMUsed=*/isDeferred(*F.getParent()));
}

/// Whether a pointer to \p Symbol may come from this module.
static bool isAddressTaken(const GlobalValue &Symbol) {
  Symbol.removeDeadConstantUsers();
  return any_of(Symbol.uses(), [](const Use &U) {
    if (auto *Alias = dyn_cast<GlobalAlias>(U.getUser()))
      return isAddressTaken(*Alias);
    auto *Call = dyn_cast<CallBase>(U.getUser());
    return !(Call && Call->isCallee(&U)) && !isa<BlockAddress>(U.getUser());
  });
}

/// Adds entries for \p F and for the aliases by which other files may call it.
static void addEntries(ImageTables &Tables, Function &F, Function &Clone,
                       uint64_t WrittenArguments, bool IsTaken) {
  for (User *U : to_vector(F.users()))
    if (auto *Alias = dyn_cast<GlobalAlias>(U);
        Alias && !Alias->hasLocalLinkage())
      Tables.addClone(*Alias, Clone, WrittenArguments);
  GlobalVariable *Entry = Tables.addClone(F, Clone, WrittenArguments);
  if (IsTaken)
    Tables.addTaken(*Entry);
}

void Clones::publish(ArgumentWrites &Writes) {
  SmallPtrSet<Function *, 8> Copies;
  insertRange(Copies, make_second_range(Reserved));
  bool WillBeFinished = isBoundForLTO(M) && !isDeferred(M);
  SmallVector<std::pair<Function *, bool>> Reachable;
  for (Function &F : M) {
    if (F.isIntrinsic() || Copies.contains(&F))
      continue;
    // The rest of a linked module has been published, or is not ckpt's.
    if (isDeferred(M) && !F.isDeclaration() &&
        !F.hasFnAttribute(DeferredAttribute))
      continue;
    // The link may need the clone of a function that it can no longer copy.
    bool IsForLink = WillBeFinished && Reserved.count(&F);
    if (IsForLink || isReachableFromElsewhere(F))
      Reachable.emplace_back(&F, IsForLink || isAddressTaken(F));
  }

  ImageTables Tables(M);
  for (auto [F, IsTaken] : Reachable) {
    Function *Clone = cloneOf(*F);
    if (buildsLibraryClones() && !F->hasLocalLinkage()) {
      if (Clone)
        OfLibrary.push_back({F, Clone});
    } else if (Clone) {
      addEntries(Tables, *F, *Clone, Writes.ofDefinition(*F), IsTaken);
    } else if (F->isDeclarationForLinker()) {
      Tables.addTaken(*entryNamedAfter(*F));
      if (F->hasFnAttribute(DeclaredPureAttribute))
        Tables.addDeclaredPure(*F);
    }
    if (Clone && !buildsLibraryClones() && Table.hasNameOf(*F) &&
        !F->isDeclarationForLinker() && !Table.find(*F))
      exportOverride(*F, *Clone);
  }
  Tables.emit();
  // An ifunc stands for another function. LTO makes functions local, and
  // renames them, after a finished file has named their entries.
  if (!M.ifunc_empty() || WillBeFinished)
    addTakenClonesAtLoad(M);
}

std::optional<ClonePair> Clones::takeNew() {
  if (New.empty())
    return std::nullopt;
  return New.pop_back_val();
}

void Clones::finish() {
  assert(New.empty() && "a clone has not been instrumented");
  for (auto [Original, Copy] : Reserved)
    if (Copy)
      Copy->eraseFromParent();
  if (buildsLibraryClones())
    emitLibraryClones(M, OfLibrary);
  else if (!isDeferred(M))
    requestLibraryClones(M);
}

} // namespace ckpt
