#include "regions/instrument/library.h"

#include "regions/image_tables.h"
#include "regions/passes.h"
#include "regions/runtime.h"
#include "support/llvm_compat.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static cl::opt<std::string>
    TableName("ckpt-library", cl::value_desc("symbol"), cl::Hidden,
              cl::desc("Emit only clones, and list them in this symbol"));

static cl::opt<bool>
    WantsLibstdcxx("ckpt-libstdcxx", cl::init(true),
                   cl::desc("Link the clones of libstdc++ into C++ programs"));

namespace ckpt {

bool buildsLibraryClones() { return !TableName.empty(); }

static bool belongsToLibrary(const GlobalObject &Object) {
  return !Object.isDeclaration() &&
         (Object.hasExternalLinkage() || Object.hasWeakODRLinkage());
}

/// The library's vtables lead to its own copies of inline functions, so those
/// need clones as well.
static void keepFunctionsIn(Constant &Value) {
  if (auto *F = dyn_cast<Function>(&Value); F && F->hasLinkOnceODRLinkage())
    F->setLinkage(GlobalValue::WeakODRLinkage);
  else if (isa<ConstantAggregate>(Value))
    for (Use &Element : Value.operands())
      keepFunctionsIn(*cast<Constant>(Element));
}

static void makeDeclaration(GlobalVariable &Variable) {
  keepFunctionsIn(*Variable.getInitializer());
  Variable.setInitializer(nullptr);
  Variable.setComdat(nullptr);
  Variable.setLinkage(GlobalValue::ExternalLinkage);
}

/// Runs before the optimiser, so that it assumes nothing about vtables that the
/// module will not keep.
PreservedAnalyses PrepareLibraryPass::run(Module &M, ModuleAnalysisManager &) {
  // The library initialises its own variables.
  if (GlobalVariable *Constructors = M.getNamedGlobal("llvm.global_ctors"))
    Constructors->eraseFromParent();
  // Calls within the module then go straight to the clone.
  for (Function &F : M)
    if (belongsToLibrary(F))
      F.setLinkage(GlobalValue::WeakODRLinkage);
  for (GlobalVariable &Variable : M.globals())
    if (belongsToLibrary(Variable))
      makeDeclaration(Variable);
  return PreservedAnalyses::none();
}

/// Returns a declaration that takes over the name and the address of \p F.
/// Direct calls keep the body.
static Function *giveUpName(Function &F) {
  // The library need not export all that a template defines.
  Function *Declaration = Function::Create(
      F.getFunctionType(), GlobalValue::ExternalWeakLinkage, "", F.getParent());
  Declaration->takeName(&F);
  F.replaceUsesWithIf(Declaration, [](Use &U) {
    auto *Call = dyn_cast<CallBase>(U.getUser());
    return !Call || !Call->isCallee(&U);
  });
  F.setName(Declaration->getName() + ".copy");
  F.setComdat(nullptr);
  F.setLinkage(GlobalValue::InternalLinkage);
  return Declaration;
}

void emitLibraryClones(Module &M, ArrayRef<ClonePair> Pairs) {
  // The module listed functions as used only to take their addresses, so that
  // they got clones.
  removeFromUsedLists(M, [](Constant *) { return true; });

  IRBuilder<> B(M.getContext());
  Type *Offset = B.getInt32Ty();
  auto *EntryType = StructType::get(Offset, Offset, Offset);
  auto *TableType = ArrayType::get(EntryType, Pairs.size() + 1);
  auto *Table =
      new GlobalVariable(M, TableType, /*isConstant=*/true,
                         GlobalValue::ExternalLinkage, nullptr, TableName);
  Table->setVisibility(GlobalValue::HiddenVisibility);
  auto OffsetOf = [&](Constant *Target) {
    auto *F = dyn_cast<Function>(Target);
    // For AArch64, GNU ld has no relocation that gives the offset of a stub. So
    // there the offset is that of a pointer to the function.
    if (F && targetOf(M).isAArch64())
      Target =
          new GlobalVariable(M, F->getType(), /*isConstant=*/true,
                             GlobalValue::PrivateLinkage, F, "ckpt.address");
    else if (F && !F->isDSOLocal())
      Target = DSOLocalEquivalent::get(F);
    return ConstantExpr::getTrunc(
        ConstantExpr::getSub(ConstantExpr::getPtrToInt(Target, B.getInt64Ty()),
                             ConstantExpr::getPtrToInt(Table, B.getInt64Ty())),
        Offset);
  };

  SmallVector<Function *> Keys;
  for (auto [Original, Clone] : Pairs) {
    Keys.push_back(belongsToLibrary(*Original) ? giveUpName(*Original)
                                               : Original);
    if (Keys.back() != Original)
      ImageTables(M).addLibraryClone(*Keys.back(), *Clone);
  }
  SmallVector<Constant *> Entries;
  for (auto [Key, Pair] : zip(Keys, Pairs))
    Entries.push_back(ConstantStruct::get(
        EntryType,
        OffsetOf(B.CreateGlobalString(
            GlobalValue::dropLLVMManglingEscape(Key->getName()), "ckpt.symbol",
            0, &M)),
        OffsetOf(Key), OffsetOf(Pair.Clone)));
  Entries.push_back(Constant::getNullValue(EntryType));
  Table->setInitializer(ConstantArray::get(TableType, Entries));
}

/// Whether \p Name is mangled as something in namespace std. The few that the
/// compiler itself refers to do not count: any C++ runtime has those.
static bool isInStd(StringRef Name) {
  if (is_contained({"_ZSt9terminatev", "_ZSt7nothrow"}, Name) ||
      !Name.consume_front("_Z"))
    return false;
  for (StringRef Prefix : {"TV", "TI", "TT", "N", "K", "R", "O"})
    Name.consume_front(Prefix);
  return Name.starts_with("S");
}

void requestLibraryClones(Module &M) {
  if (!WantsLibstdcxx || none_of(M.global_objects(), [](GlobalObject &Object) {
        return Object.isDeclarationForLinker() && isInStd(Object.getName());
      }))
    return;
  auto *Anchor = cast<GlobalVariable>(M.getOrInsertGlobal(
      abi::LibstdcxxAnchor, Type::getInt8Ty(M.getContext())));
  Anchor->setVisibility(GlobalValue::HiddenVisibility);
  auto *Request =
      new GlobalVariable(M, Anchor->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Anchor, "ckpt.request");
  appendToCompilerUsed(M, Request);
  registerImage(M);
}

} // namespace ckpt
