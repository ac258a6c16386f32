#include "regions/instrument/call_slots.h"

#include "regions/image_tables.h"
#include "regions/instrument/library.h"
#include "regions/runtime.h"
#include "regions/source_lines.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <set>

using namespace llvm;

static cl::opt<unsigned> MaxOwnSlots(
    "ckpt-max-slots-for-callee", cl::init(8), cl::Hidden,
    cl::desc("How many calls to one function get a slot with their own line"));
static cl::opt<unsigned>
    MaxSharedLines("ckpt-max-lines-in-slot", cl::init(4), cl::Hidden,
                   cl::desc("How many lines a shared slot lists"));

namespace ckpt {

/// Whether a thunk passes on all that \p Call puts in registers.
static bool fitsThunk(const CallBase &Call) {
  constexpr unsigned RegisterBits = 128;
  Triple Target = targetOf(*Call.getModule());
  const DataLayout &DL = Call.getDataLayout();
  return (Target.getArch() == Triple::x86_64 || Target.isAArch64()) &&
         !Call.getType()->isScalableTy() &&
         Call.getCallingConv() == CallingConv::C &&
         !Call.getAttributes().hasAttrSomewhere(Attribute::Nest) &&
         all_of(Call.args(), [&](const Value *Argument) {
           return TypeSize::isKnownLE(DL.getTypeSizeInBits(Argument->getType()),
                                      TypeSize::getFixed(RegisterBits));
         });
}

/// Creates an empty thunk, which will forward all of its caller's arguments in
/// a tail call. The slot is passed beside them, in the static chain register.
static Function *createThunk(Module &M, const Twine &Name) {
  LLVMContext &Context = M.getContext();
  Function *Thunk = Function::createWithDefaultAttr(
      FunctionType::get(Type::getVoidTy(Context), PointerType::get(Context, 0),
                        /*isVarArg=*/true),
      GlobalValue::PrivateLinkage, 0, Name, &M);
  Thunk->addParamAttr(0, Attribute::Nest);
  Thunk->addFnAttr("thunk");
  // Files that were compiled for different processors share a thunk.
  bool IsX86 = targetOf(M).isX86();
  Thunk->addFnAttr("target-cpu", IsX86 ? "x86-64" : "generic");
  Thunk->addFnAttr("target-features", IsX86 ? "+sse2" : "+neon");
  for (Attribute::AttrKind Kind :
       {Attribute::NoInline, Attribute::MinSize, Attribute::OptimizeForSize,
        Attribute::DisableSanitizerInstrumentation,
        Attribute::NoSanitizeCoverage})
    Thunk->addFnAttr(Kind);
  BasicBlock::Create(Context, "", Thunk);
  return Thunk;
}

static void endWithJump(Function &Thunk, Value *Target, Value *Slot) {
  IRBuilder<> B(&Thunk.front());
  CallInst *Jump = B.CreateCall(Thunk.getFunctionType(), Target, Slot);
  Jump->addParamAttr(0, Attribute::Nest);
  Jump->setTailCallKind(CallInst::TCK_MustTail);
  B.CreateRetVoid();
}

/// Returns the thunk that resolves any slot. The linker keeps one copy in each
/// executable or shared library.
static Function *resolver(Module &M) {
  constexpr const char *Name = "ckpt.resolve";
  if (Function *Known = M.getFunction(Name))
    return Known;
  Function *Thunk = createThunk(M, Name);
  Thunk->setLinkage(GlobalValue::LinkOnceODRLinkage);
  Thunk->setVisibility(GlobalValue::HiddenVisibility);
  Thunk->setComdat(M.getOrInsertComdat(Name));
  IRBuilder<> B(&Thunk->front());
  Value *Slot = Thunk->getArg(0);
  endWithJump(*Thunk, rt::Resolve.call(B, {Slot}), Slot);
  // Link-time optimisation must not change how the slot is passed.
  appendToCompilerUsed(M, Thunk);
  return Thunk;
}

/// Lists the lines that call \p Callee.
static std::string linesOfCalls(const GlobalValue &Callee) {
  std::set<std::string> Lines;
  for (const User *U : Callee.users()) {
    auto *Call = dyn_cast<CallBase>(U);
    std::string Line = Call ? sourceLineOf(*Call) : "";
    if (Line.empty() || Lines.count(Line))
      continue;
    if (Lines.size() == MaxSharedLines)
      return join(Lines, " or ") + " or elsewhere";
    Lines.insert(Line);
  }
  return join(Lines, " or ");
}

static GlobalVariable *createSlot(GlobalValue &Callee, uint64_t DeadArguments,
                                  bool IsDeclaredPure, StringRef Lines) {
  Module &M = *Callee.getParent();
  IRBuilder<> B(M.getContext());
  StringRef Symbol = GlobalValue::dropLLVMManglingEscape(Callee.getName());
  Constant *Null = Constant::getNullValue(B.getPtrTy());
  Constant *Value = ConstantStruct::getAnon(
      {Null, &Callee, Callee.hasLocalLinkage() ? Null : entryNamedAfter(Callee),
       B.getInt64(DeadArguments), B.getInt64(IsDeclaredPure),
       ConstantDataArray::getString(M.getContext(),
                                    "'" + demangle(Symbol) + "'"),
       ConstantDataArray::getString(M.getContext(), Lines)});
  auto *Slot = new GlobalVariable(M, Value->getType(), /*isConstant=*/false,
                                  GlobalValue::PrivateLinkage, Value,
                                  Symbol + ".ckpt.slot");
  Slot->setAlignment(Align::Of<abi::CallSlot>());
  hideFromSanitizers(*Slot);
  giveOwnGroup(*Slot);
  return Slot;
}

/// Makes the initial target of \p Slot a stub that calls the resolver, unless
/// that has been done.
static void addStub(GlobalVariable &Slot) {
  auto *Value = cast<ConstantStruct>(Slot.getInitializer());
  if (!Value->getOperand(0)->isNullValue())
    return;
  Module &M = *Slot.getParent();
  Function *Stub = createThunk(M, Slot.getName() + ".stub");
  Stub->setComdat(Slot.getComdat());
  Stub->addFnAttr("frame-pointer", "none");
  endWithJump(*Stub, resolver(M), &Slot);

  SmallVector<Constant *> Fields;
  for (Use &Field : Value->operands())
    Fields.push_back(cast<Constant>(Field));
  Fields.front() = Stub;
  Slot.setInitializer(ConstantStruct::getAnon(Fields));
}

Value *CallSlots::targetFor(CallBase &Call, GlobalValue &Callee,
                            uint64_t DeadArguments, bool IsReached) {
  auto &OfCallee = Slots[&Callee];
  bool IsPure = Call.hasFnAttr(DeclaredPureAttribute);
  bool NeedsLines = !IsPure && !buildsLibraryClones();
  LibFunc Standard;
  std::string Line;
  if (NeedsLines && OfCallee.size() < MaxOwnSlots &&
      (IsReached || Library.getLibFunc(Callee.getName(), Standard)))
    Line = sourceLineOf(Call);
  GlobalVariable *&Slot = OfCallee[{DeadArguments, IsPure, Line}];
  if (!Slot)
    Slot = createSlot(Callee, DeadArguments, IsPure,
                      NeedsLines && Line.empty() ? linesOfCalls(Callee) : Line);
  IRBuilder<> B(&Call);
  if (!fitsThunk(Call))
    return rt::Resolve.call(B, {Slot});
  addStub(*Slot);
  // A racing thread reads the stub or the resolved target, and either works. An
  // atomic load would not fold into the call, and would stop backups from
  // moving.
  LoadInst *Target = B.CreateLoad(B.getPtrTy(), Slot);
  Target->setNoSanitizeMetadata();
  return Target;
}

} // namespace ckpt
