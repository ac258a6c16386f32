// An inclusion-based points-to analysis, blind to control flow and to calling
// context. Origins flow along operands, into callees and back, until nothing
// changes. The contents of private memory are kept by offset, which tells the
// fields of a struct argument apart. A pointer that is loaded from any other
// memory is Unknown. Integers of a pointer's size have origins too, since an
// argument may hold an address as one.

#include "gpu/analysis/pointer_origins.h"

#include "gpu/analysis/device_module.h"
#include "support/runtime_function.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

// The default is more than the size of any kernel argument.
static cl::opt<unsigned>
    LongestCopy("ckpt-max-tracked-copy", cl::Hidden, cl::init(32768),
                cl::desc("The longest copy, in bytes, whose pointers are "
                         "followed field by field"));

namespace ckpt {

constexpr int64_t PointerSize = 8;

bool holdsPointer(const Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointer);
}

static bool mayHoldAddress(const Type *T) {
  return T->isPointerTy() || T->isIntegerTy(8 * PointerSize) ||
         any_of(T->subtypes(), mayHoldAddress);
}

std::optional<uint64_t> knownLength(const Value *Length) {
  if (auto *Known = dyn_cast<ConstantInt>(Length))
    return Known->getZExtValue();
  return std::nullopt;
}

static Origin moved(Origin O, std::optional<int64_t> Distance) {
  if (O.Kind == Origin::Private && O.Offset != Origin::AnyOffset)
    O.Offset = Distance ? O.Offset + *Distance : Origin::AnyOffset;
  return O;
}

static Origin originOf(const GlobalVariable &G) {
  if (G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    // All `extern __shared__` arrays are the same memory.
    return {Origin::Private, G.isDeclaration() ? nullptr : &G};
  if (G.isConstant() || G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST)
    return {Origin::Constant, &G};
  return {Origin::Variable, &G};
}

/// Adds each slot that an unknown index into the argument \p Base may select. A
/// part of it with the type \p T lies at \p Offset.
static void addSlots(const Argument &Base, Type *T, int64_t Offset,
                     bool IsInArray, Origins &Slots) {
  const DataLayout &DL = Base.getParent()->getDataLayout();
  if (auto *Struct = dyn_cast<StructType>(T)) {
    // The IR has only one member of a union.
    if (Struct->hasName() && Struct->getName().starts_with("union.") &&
        !T->getContainedType(0)->isPointerTy())
      Slots.push_back(Origin());
    for (auto [Index, Member] : enumerate(Struct->elements()))
      addSlots(Base, Member,
               Offset + DL.getStructLayout(Struct)->getElementOffset(Index),
               IsInArray, Slots);
  } else if (T->isArrayTy() && mayHoldAddress(T)) {
    Type *Item = T->getArrayElementType();
    for (uint64_t Index = 0; Index < T->getArrayNumElements(); ++Index)
      addSlots(Base, Item, Offset + Index * DL.getTypeAllocSize(Item), true,
               Slots);
  } else if (T->isPointerTy() || (IsInArray && mayHoldAddress(T))) {
    Slots.push_back({Origin::Slot, &Base, Offset});
  } else if (T->isArrayTy() && T->getArrayElementType()->isIntegerTy(8) &&
             T->getArrayNumElements() >= 2 * PointerSize) {
    Slots.push_back(Origin());
  }
}

PointerOrigins::PointerOrigins(const Function &Kernel)
    : M(*Kernel.getParent()) {
  for (const Argument &A : Kernel.args())
    if (mayHoldAddress(A.getType()))
      flow(&A, {{A.hasByValAttr() ? Origin::Private : Origin::Slot, &A}});
  Functions.insert(&Kernel);
  do {
    Changed = false;
    // The list grows as calls are found.
    for (size_t Index = 0; Index != Functions.size(); ++Index)
      for (const Instruction &I : instructions(Functions[Index]))
        visit(I);
  } while (Changed);
}

Origins PointerOrigins::of(const Value *V) const {
  if (auto *G = dyn_cast<GlobalVariable>(V))
    return {originOf(*G)};
  if (auto *Integer = dyn_cast<ConstantInt>(V);
      Integer && !Integer->isZero() && mayHoldAddress(V->getType()))
    return {{Origin::Number}};
  if (isa<ConstantData>(V))
    return {};
  if (!isa<Constant>(V))
    return Values.lookup(V);
  if (!isa<GEPOperator, AddrSpaceCastOperator, PtrToIntOperator>(V))
    return {Origin()};
  Origins Result = of(cast<User>(V)->getOperand(0));
  if (isa<GEPOperator>(V))
    for (Origin &O : Result)
      O = moved(O, std::nullopt);
  return Result;
}

Origins PointerOrigins::storedAt(const Origin &Address) const {
  if (Address.Kind != Origin::Private)
    return {Origin()};
  Origins Result;
  bool IsAnywhere = Address.Offset == Origin::AnyOffset;
  auto *Whole = dyn_cast_or_null<Argument>(Address.Base);
  if (Whole && IsAnywhere)
    addSlots(*Whole, Whole->getParamByValType(), 0, false, Result);
  else if (Whole)
    Result.push_back({Origin::Slot, Whole, Address.Offset});
  // Contents are kept by whole words.
  if (Whole ? Result.empty() : Address.Offset % PointerSize)
    Result.push_back(Origin());
  if (auto Found = Contents.find(Address.Base); Found != Contents.end())
    for (const auto &[Offset, Stored] : Found->second)
      if (IsAnywhere || Offset == Origin::AnyOffset || Offset == Address.Offset)
        append_range(Result, Stored);
  return Result;
}

Origins PointerOrigins::storedIn(const Origin &Address,
                                 std::optional<uint64_t> Size) const {
  if (Address.Kind != Origin::Private || Address.Offset == Origin::AnyOffset ||
      !Size || *Size > LongestCopy)
    return storedAt(moved(Address, std::nullopt));
  Origins Result;
  for (int64_t Distance = -(Address.Offset & (PointerSize - 1));
       Distance < int64_t(*Size); Distance += PointerSize)
    append_range(Result, storedAt(moved(Address, Distance)));
  return Result;
}

/// Adds \p From to \p Into. Two offsets into the same memory widen to
/// AnyOffset, so that the iteration reaches a fixed point.
void PointerOrigins::merge(Origins &Into, const Origins &From) {
  for (const Origin &New : From) {
    Origin *Old = find_if(Into, [&](const Origin &O) {
      return O == New || (O.Kind == Origin::Private && O.Kind == New.Kind &&
                          O.Base == New.Base);
    });
    if (Old == Into.end())
      Into.push_back(New);
    else if (Old->Offset != New.Offset && Old->Offset != Origin::AnyOffset)
      Old->Offset = Origin::AnyOffset;
    else
      continue;
    Changed = true;
  }
}

void PointerOrigins::flow(const Value *To, Origins From) {
  if (holdsPointer(To->getType()))
    replace(From, Origin{Origin::Number}, Origin());
  merge(Values[To], From);
}

void PointerOrigins::store(const Origin &Address, const Origins &Stored) {
  if (Address.Kind == Origin::Private)
    merge(Contents[Address.Base][Address.Offset & -PointerSize], Stored);
}

void PointerOrigins::copy(const Origin &To, const Origin &From,
                          std::optional<uint64_t> Size) {
  if (!Size || *Size > LongestCopy || To.Offset % PointerSize ||
      From.Offset % PointerSize)
    return store(moved(To, std::nullopt), storedIn(From, Size));
  for (int64_t Distance = 0; Distance < int64_t(*Size); Distance += PointerSize)
    store(moved(To, Distance), storedAt(moved(From, Distance)));
}

SmallVector<const Function *, 1>
PointerOrigins::calleesOf(const CallBase &Call) const {
  if (const Function *Callee = Call.getCalledFunction())
    return {Callee};
  // A pointer to a device function can come only from its own device program.
  SmallVector<const Function *, 1> Callees;
  if (Call.isIndirectCall() && !isCompiledSeparately())
    for (const Function &F : M)
      if (F.getFunctionType() == Call.getFunctionType() && !F.isDeclaration() &&
          F.hasAddressTaken())
        Callees.push_back(&F);
  return Callees;
}

void PointerOrigins::visitCall(const CallBase &Call) {
  SmallVector<const Function *, 1> Callees = calleesOf(Call);
  if (!Callees.empty() && !Callees.front()->isDeclaration()) {
    for (const Function *Callee : Callees) {
      Changed |= Functions.insert(Callee);
      for (auto [Formal, Actual] : zip(Callee->args(), Call.args()))
        if (mayHoldAddress(Formal.getType()))
          flow(&Formal, of(Actual));
      flow(&Call, Returned.lookup(Callee));
    }
  } else if (auto *Copy = dyn_cast<MemTransferInst>(&Call)) {
    for (const Origin &To : of(Copy->getRawDest()))
      for (const Origin &From : of(Copy->getRawSource()))
        copy(To, From, knownLength(Copy->getLength()));
  } else if (!Call.isLifetimeStartOrEnd() && !isa<MemSetInst>(Call)) {
    if (mayHoldAddress(Call.getType()))
      flow(&Call,
           {{calleeName(Call) == "malloc" ? Origin::Heap : Origin::Unknown}});
    for (const Use &Actual : Call.args())
      if (Actual->getType()->isPointerTy() &&
          !Call.onlyReadsMemory(Call.getArgOperandNo(&Actual)))
        for (const Origin &Address : of(Actual))
          store(moved(Address, std::nullopt), {Origin()});
  }
}

/// Returns the origin of a sum or a mask of two integers.
static Origin combined(Origin A, Origin B) {
  auto Rank = [](const Origin &O) {
    // An integer argument that is added to a pointer is an offset.
    bool IsInteger = O.Kind == Origin::Slot && O.Base->getType()->isIntegerTy();
    return O.Kind == Origin::Number ? 0 : IsInteger ? 1 : 2;
  };
  if (Rank(A) < Rank(B))
    std::swap(A, B);
  // A field of a struct may be an integer too.
  bool IsField =
      A.Kind == Origin::Slot && cast<Argument>(A.Base)->hasByValAttr();
  return Rank(B) == 0 || (Rank(B) < Rank(A) && !IsField)
             ? moved(A, std::nullopt)
             : Origin();
}

/// \p I computes an integer of a pointer's size, or a vector of them.
void PointerOrigins::visitInteger(const Instruction &I) {
  Origins Left = of(I.getOperand(0)), Right;
  if (isa<BinaryOperator>(I))
    Right = of(I.getOperand(1));
  // Zero has no origin.
  if (Left.empty() != Right.empty())
    (Left.empty() ? Left : Right).push_back({Origin::Number});
  auto *Shift = dyn_cast<ConstantInt>(I.getOperand(I.getNumOperands() - 1));
  switch (I.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::And:
  case Instruction::Or:
    for (const Origin &A : Left)
      for (const Origin &B : Right)
        flow(&I, {combined(A, B)});
    return;
  case Instruction::Mul:
  case Instruction::Shl:
    // An index is scaled, but so is an address that was divided or cut in two.
    if (is_contained(Left, Origin()) || is_contained(Right, Origin()) ||
        (I.isShift() && Shift && Shift->getZExtValue() >= 32))
      flow(&I, {Origin()});
    [[fallthrough]];
  case Instruction::ZExt:
  case Instruction::SExt:
    return flow(&I, {{Origin::Number}});
  default:
    return flow(&I, {Origin()});
  }
}

/// Whether \p V is put together from the special registers in which the driver
/// passes the address of a cooperative launch's workspace.
static bool isWorkspace(const Value *V, unsigned Depth = 6) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || isa<CallBase>(I))
    return isa<ConstantData>(V) || calleeName(*V).contains(".sreg.envreg");
  return Depth && !I->mayReadFromMemory() &&
         all_of(I->operands(), [&](const Value *Operand) {
           return isWorkspace(Operand, Depth - 1);
         });
}

Origins PointerOrigins::madeFrom(const Value *Integer,
                                 const Type *Pointer) const {
  Origins Result;
  if (Pointer->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
    for (const GlobalVariable &G : M.globals())
      if (G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
        Result.push_back(moved(originOf(G), std::nullopt));
    Result.push_back({Origin::Private, nullptr, Origin::AnyOffset});
    return Result;
  }
  if (isWorkspace(Integer))
    return {{Origin::Heap}};
  return mayHoldAddress(Integer->getType()) ? of(Integer) : Origins{Origin()};
}

void PointerOrigins::visit(const Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return visitCall(*Call);
  if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    bool IsStore = isa<StoreInst>(I);
    const Value *Stored = I.getOperand(IsStore ? 0 : I.getNumOperands() - 1);
    Type *T = Stored->getType();
    bool IsWide = I.getDataLayout().getTypeStoreSize(T) > PointerSize;
    // An integer may be loaded again as a pointer.
    Origins What = mayHoldAddress(T) || isa<ConstantData>(Stored)
                       ? of(Stored)
                       : Origins{Origin()};
    for (const Origin &Address : of(I.getOperand(IsStore ? 1 : 0)))
      store(IsWide ? moved(Address, std::nullopt) : Address, What);
  } else if (isa<ReturnInst>(I) && I.getNumOperands() == 1 &&
             mayHoldAddress(I.getOperand(0)->getType())) {
    merge(Returned[I.getFunction()], of(I.getOperand(0)));
  }
  if (!mayHoldAddress(I.getType()))
    return;

  if (isa<AllocaInst>(I)) {
    flow(&I, {{Origin::Private, &I}});
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    for (const Origin &Address : of(Load->getPointerOperand()))
      flow(&I, I.getType()->isIntOrPtrTy()
                   ? storedAt(Address)
                   : storedIn(Address,
                              I.getDataLayout().getTypeStoreSize(I.getType())));
  } else if (auto *GEP = dyn_cast<GetElementPtrInst>(&I)) {
    const DataLayout &DL = I.getDataLayout();
    APInt Distance(DL.getIndexSizeInBits(GEP->getAddressSpace()), 0);
    bool IsFixed = GEP->accumulateConstantOffset(DL, Distance);
    for (const Origin &O : of(GEP->getPointerOperand()))
      flow(&I, {moved(O, IsFixed ? Distance.trySExtValue() : std::nullopt)});
  } else if (isa<IntToPtrInst>(I)) {
    flow(&I, madeFrom(I.getOperand(0), I.getType()));
  } else if (I.mayReadOrWriteMemory()) {
    flow(&I, {Origin()});
  } else if (isa<BinaryOperator>(I) ||
             (isa<CastInst>(I) &&
              !mayHoldAddress(I.getOperand(0)->getType()))) {
    visitInteger(I);
  } else {
    for (const Value *Operand : I.operands())
      if (mayHoldAddress(Operand->getType()))
        flow(&I, of(Operand));
  }
}

} // namespace ckpt
