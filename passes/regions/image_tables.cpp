#include "regions/image_tables.h"

#include "regions/runtime.h"
#include "regions/source_lines.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ckpt {

/// Constructors of this priority run before any of the program's, and
/// destructors after all of the program's.
constexpr int Priority = 2;

void giveOwnGroup(GlobalObject &Object) {
  Comdat *Group =
      Object.getParent()->getOrInsertComdat(Object.getName().str() + ".group");
  Group->setSelectionKind(Comdat::NoDeduplicate);
  Object.setComdat(Group);
}

void hideFromSanitizers(GlobalVariable &Variable) {
  GlobalValue::SanitizerMetadata Plain;
  Plain.NoAddress = Plain.NoHWAddress = true;
  Variable.setSanitizerMetadata(Plain);
}

/// Returns the variable \p Name, or else a weak and hidden declaration of it.
static GlobalVariable *weakReference(Module &M, const Twine &Name) {
  if (GlobalVariable *Known = M.getNamedGlobal(Name.str()))
    return Known;
  auto *Reference = new GlobalVariable(
      M, Type::getInt8Ty(M.getContext()), /*isConstant=*/false,
      GlobalValue::ExternalWeakLinkage, nullptr, Name);
  Reference->setVisibility(GlobalValue::HiddenVisibility);
  return Reference;
}

static std::string entryName(const GlobalValue &Symbol) {
  return (GlobalValue::dropLLVMManglingEscape(Symbol.getName()) + ".ckpt.entry")
      .str();
}

GlobalVariable *entryNamedAfter(GlobalValue &Symbol) {
  return weakReference(*Symbol.getParent(), entryName(Symbol));
}

static void exportEntry(GlobalVariable &Entry, const GlobalValue &Symbol,
                        GlobalValue::LinkageTypes Linkage) {
  nameDefinition(Entry, entryName(Symbol));
  Entry.setLinkage(Linkage);
  Entry.setVisibility(GlobalValue::HiddenVisibility);
  // Each of several weak definitions needs its own entry in the table.
  if (Linkage == GlobalValue::WeakAnyLinkage)
    giveOwnGroup(Entry);
  else
    Entry.setComdat(Entry.getParent()->getOrInsertComdat(Entry.getName()));
}

static Constant *pairOf(Constant *Key, Constant &Clone,
                        uint64_t WrittenArguments) {
  return ConstantStruct::getAnon(
      {Key, &Clone,
       ConstantInt::get(Type::getInt64Ty(Clone.getContext()),
                        WrittenArguments)});
}

GlobalVariable *ImageTables::addEntry(Constant *Value, const char *Section) {
  auto *Entry =
      new GlobalVariable(M, Value->getType(), /*isConstant=*/false,
                         GlobalValue::PrivateLinkage, Value, "__ckpt_entry");
  Entry->setSection(Section);
  Entry->setAlignment(Align(8));
  hideFromSanitizers(*Entry);
  return Entry;
}

GlobalVariable *ImageTables::addClone(GlobalValue &Symbol, Function &Clone,
                                      uint64_t WrittenArguments) {
  // The clone of an inline function is valid for whichever copy the linker
  // takes. Any other clone is valid only for this definition, so its key must
  // not follow the symbol if that is interposed.
  GlobalObject &Body = *Symbol.getAliaseeObject();
  bool ServesAnyCopy = Symbol.isDeclarationForLinker() ||
                       Symbol.hasLinkOnceODRLinkage() ||
                       Symbol.hasWeakODRLinkage();
  Constant *Key = ServesAnyCopy ? &Symbol : &Body;
  if (!ServesAnyCopy && !Body.hasLocalLinkage())
    Key = GlobalAlias::create(GlobalValue::PrivateLinkage,
                              Symbol.getName() + ".here", &Body);

  // A function is its own clone if it is untracked, or has nothing to undo.
  if (&Clone == &Body)
    WrittenArguments =
        Clone.hasFnAttribute(UntrackedAttribute) ? abi::WritesAnywhere : 0;
  else if (auto *F = dyn_cast<Function>(&Body);
           F && F->hasFnAttribute(UntrackedAttribute))
    WrittenArguments = abi::WrapsUntracked;
  else if (ServesAnyCopy)
    WrittenArguments = abi::WritesAnywhere;
  GlobalVariable *Entry =
      addEntry(pairOf(Key, Clone, WrittenArguments), CKPT_CLONE_SECTION);
  if (!Symbol.hasLocalLinkage() && !Symbol.isDeclarationForLinker())
    exportEntry(*Entry, Symbol,
                ServesAnyCopy              ? GlobalValue::WeakODRLinkage
                : Symbol.isWeakForLinker() ? GlobalValue::WeakAnyLinkage
                                           : GlobalValue::ExternalLinkage);
  // The entry must go if the linker discards this definition as a duplicate.
  if (Comdat *Group = Body.getComdat();
      Group && Group->getSelectionKind() == Comdat::Any && !ServesAnyCopy)
    Entry->setComdat(Group);
  Droppable.push_back(Entry);
  return Entry;
}

void ImageTables::addLibraryClone(Function &Declaration, Function &Clone) {
  // The entry omits the function's address, so that the loader need not look up
  // its symbol.
  GlobalVariable *Entry =
      addEntry(pairOf(Constant::getNullValue(Clone.getType()), Clone,
                      abi::WritesAnywhere),
               "");
  exportEntry(*Entry, Declaration, GlobalValue::WeakAnyLinkage);
}

void ImageTables::addDeclaredPure(Function &Declaration) {
  Constant *NoClone = Constant::getNullValue(Declaration.getType());
  GlobalVariable *Entry =
      addEntry(pairOf(&Declaration, *NoClone, 0), CKPT_CLONE_SECTION);
  Droppable.push_back(Entry);
  addTaken(*Entry);
}

void ImageTables::addTaken(GlobalVariable &Entry) {
  GlobalVariable *Pointer = addEntry(&Entry, CKPT_TAKEN_SECTION);
  if (Entry.hasLocalLinkage())
    Pointer->setComdat(Entry.getComdat());
  Droppable.push_back(Pointer);
}

void ImageTables::addPreservedLister(Function &Lister) {
  Retained.push_back(addEntry(&Lister, CKPT_PRESERVED_SECTION));
}

void ImageTables::emit() {
  if (Retained.empty() && Droppable.empty())
    return;
  appendToUsed(M, Retained);
  appendToCompilerUsed(M, Droppable);
  registerImage(M);
}

static GlobalVariable *takenClones(IRBuilderBase &B) {
  GlobalVariable *Table =
      weakReference(*B.GetInsertBlock()->getModule(), CKPT_TAKEN_CLONES);
  // In a GOT, gold gives a missing hidden symbol the image's address.
  Table->setVisibility(GlobalValue::DefaultVisibility);
  return Table;
}

void addTakenClonesAtLoad(Module &M) {
  Function *Add = emitProcedure(M, "ckpt.add_clones", [](IRBuilderBase &B) {
    rt::AddClones.call(B, {takenClones(B)});
  });
  appendToGlobalCtors(M, Add, Priority);
}

Value *lookUpClone(CallBase &Call, Value *Address) {
  IRBuilder<> B(&Call);
  return rt::FindClone.call(
      B, {Address, takenClones(B), emitSourceLine(B, sourceLineOf(Call)),
          B.getInt1(Call.hasFnAttr(DeclaredPureAttribute))});
}

/// Returns the abi::Clones that spans all entries. It is weak, so that a closed
/// program can replace it.
static GlobalVariable *allClones(Module &M) {
  if (GlobalVariable *Known = M.getNamedGlobal(CKPT_ALL_CLONES))
    return Known;
  Constant *Null = Constant::getNullValue(PointerType::get(M.getContext(), 0));
  Constant *Value = ConstantStruct::getAnon(
      {weakReference(M, "__start_" CKPT_CLONE_SECTION),
       weakReference(M, "__stop_" CKPT_CLONE_SECTION), Null, Null,
       weakReference(M, CKPT_LIBSTDCXX_FINDER)});
  auto *All =
      new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                         GlobalValue::WeakAnyLinkage, Value, CKPT_ALL_CLONES);
  All->setVisibility(GlobalValue::HiddenVisibility);
  All->setComdat(M.getOrInsertComdat(CKPT_ALL_CLONES));
  return All;
}

/// With the version in the name, no older file's constructor is dropped as a
/// duplicate. It has to run, and be refused.
constexpr const char *ImageName = "ckpt.image." CKPT_ABI;

void registerImage(Module &M) {
  const std::string Name = ImageName;
  if (M.getNamedGlobal(Name))
    return;
  auto ShareInImage = [&](GlobalObject &Object) {
    Object.setLinkage(GlobalValue::LinkOnceODRLinkage);
    Object.setVisibility(GlobalValue::HiddenVisibility);
    Object.setComdat(M.getOrInsertComdat(Name));
  };

  Constant *Value = ConstantStruct::getAnon(
      {allClones(M), weakReference(M, "__start_" CKPT_PRESERVED_SECTION),
       weakReference(M, "__stop_" CKPT_PRESERVED_SECTION)});
  auto *Image = new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                                   GlobalValue::InternalLinkage, Value, Name);
  ShareInImage(*Image);

  auto EmitCaller = [&](const char *Suffix, const RuntimeFunction &Callee) {
    Function *F = emitProcedure(
        M, Name + Suffix, [&](IRBuilderBase &B) { Callee.call(B, {Image}); });
    ShareInImage(*F);
    return F;
  };
  appendToGlobalCtors(M, EmitCaller(".load", rt::LoadImage), Priority, Image);
  appendToGlobalDtors(M, EmitCaller(".unload", rt::UnloadImage), Priority,
                      Image);
}

void checkBindingsAtLoad(Module &M, bool NeedsLibstdcxx) {
  GlobalVariable *Image = M.getNamedGlobal(ImageName);
  std::string Name =
      (Twine(ImageName) + ".check" + Twine(NeedsLibstdcxx)).str();
  if (!Image || M.getFunction(Name))
    return;
  Function *Check = emitProcedure(M, Name, [&](IRBuilderBase &B) {
    auto Block = [&](const char *Label) {
      return BasicBlock::Create(M.getContext(), Label,
                                B.GetInsertBlock()->getParent());
    };
    BasicBlock *Ours = Block("ours"), *NotOurs = Block("not.ours"),
               *Older = Block("older"), *Done = Block("done");
    auto IsBound = [&](const RuntimeFunction &F) {
      auto *Symbol = cast<Function>(F.declare(M).getCallee());
      Symbol->setLinkage(GlobalValue::ExternalWeakLinkage);
      return B.CreateIsNotNull(Symbol);
    };
    B.CreateCondBr(IsBound(rt::LoadImage), Ours, NotOurs);
    // The runtime of another release would run this file's clones wrongly.
    B.SetInsertPoint(NotOurs);
    B.CreateCondBr(IsBound(rt::Begin), Older, Done);
    B.SetInsertPoint(Older);
    B.CreateIntrinsic(B.getVoidTy(), Intrinsic::trap, {});
    B.CreateUnreachable();

    B.SetInsertPoint(Ours);
    Value *Lacks = NeedsLibstdcxx
                       ? B.CreateIsNull(weakReference(M, CKPT_LIBSTDCXX_FINDER))
                       : B.getFalse();
    rt::CheckBindings.call(B, {Image, rt::logField(B, 0), Lacks});
    B.CreateBr(Done);
    B.SetInsertPoint(Done);
  });
  Check->setLinkage(GlobalValue::LinkOnceODRLinkage);
  Check->setVisibility(GlobalValue::HiddenVisibility);
  Check->setComdat(M.getOrInsertComdat(Name));
  appendToGlobalCtors(M, Check, Priority + 1, Check);
}

} // namespace ckpt
