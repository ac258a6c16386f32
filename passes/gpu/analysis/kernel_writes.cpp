// Visits each instruction that a kernel can reach, and charges each write to
// the origins of its pointer. Writes to private memory do not count.
//
// Replicas can run on copies of the outputs unless the kernel might see the
// difference: it reaches global memory other than through its arguments, makes
// data of one of their addresses, or does something besides writing memory.

#include "gpu/analysis/kernel_writes.h"

#include "gpu/analysis/pointer_origins.h"
#include "gpu/analysis/source_types.h"
#include "gpu/ptx/lift.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstVisitor.h"

#include <numeric>

using namespace llvm;
using ckpt::gpu::abi::Element;

namespace ckpt {
namespace {

/// Whether any instruction in \p Text, which is PTX that could not be lifted,
/// can write global memory.
bool writesGlobalMemory(StringRef Text) {
  SmallVector<StringRef> Words;
  SplitString(Text, Words, " \t\r\n;,{}()[]");
  return any_of(Words, [](StringRef Word) {
    bool Writes = is_contained({"st", "atom", "red", "cp", "sust", "sured",
                                "multimem", "discard", "tensormap", "call"},
                               Word.split('.').first) ||
                  Word.starts_with("wmma.store");
    // The first state space that is named is the destination.
    return Writes && Word.find(".global") <=
                         std::min(Word.find(".shared"), Word.find(".local"));
  });
}

class WriteFinder : public InstVisitor<WriteFinder> {
public:
  explicit WriteFinder(const Function &Kernel)
      : Pointers(Kernel), DL(Kernel.getDataLayout()) {
    Result.Kernel = &Kernel;
  }

  KernelWrites run() {
    for (const Argument &A : Result.Kernel->args())
      noteSlots(A);
    for (const Function *F : Pointers.functions())
      for (const BasicBlock &Block : *F)
        for (const Instruction &I : Block)
          noteSlots(I);
    for (const Function *F : Pointers.functions())
      visit(const_cast<Function *>(F));
    for (auto &[Slot, How] : Result.Slots)
      adopt(pointeeOf(typeAt(*Result.Kernel->getArg(Slot.first), Slot.second)),
            How);
    for (auto &[Variable, How] : Result.Variables)
      adopt(typeOf(*Variable), How);
    Result.Varies = findVariation(Pointers);
    return Result;
  }

  void visitLoadInst(LoadInst &I) {
    read(I, I.getPointerOperand());
    if (!I.getType()->isPointerTy())
      readAsData(I.getPointerOperand(), DL.getTypeStoreSize(I.getType()));
  }

  void visitStoreInst(StoreInst &I) {
    write(I, I.getPointerOperand(), I.getValueOperand()->getType());
    if (!isPrivate(I.getPointerOperand()))
      expose(I.getValueOperand());
  }

  void visitAtomicRMWInst(AtomicRMWInst &I) {
    update(I, I.getPointerOperand(), I.getValOperand());
  }

  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    update(I, I.getPointerOperand(), I.getNewValOperand());
    expose(I.getCompareOperand());
  }

  void visitCastInst(CastInst &I) {
    if (!holdsPointer(I.getType()))
      expose(I.getOperand(0));
    else if (isa<IntToPtrInst>(I))
      expose(&I);
  }

  /// A comparison exposes addresses, unless it is with null or both pointers
  /// derive from one slot. Redirection moves those by the same distance.
  void visitICmpInst(ICmpInst &I) {
    Origins Left = Pointers.of(I.getOperand(0));
    if (!isa<ConstantPointerNull>(I.getOperand(1)) &&
        (Left.size() != 1 || Left != Pointers.of(I.getOperand(1))))
      for (const Value *Operand : I.operands())
        expose(Operand);
  }

  void visitMemSetInst(MemSetInst &I) { write(I, I.getRawDest(), nullptr); }

  void visitMemTransferInst(MemTransferInst &I) {
    write(I, I.getRawDest(), nullptr);
    read(I, I.getRawSource());
    if (!isPrivate(I.getRawDest()))
      readAsData(I.getRawSource(), knownLength(I.getLength()));
  }

  void visitIntrinsicInst(IntrinsicInst &I) {
    if (I.isAssumeLikeIntrinsic())
      return;
    StringRef Name = I.getCalledFunction()->getName();
    Name.consume_front("llvm.nvvm.");
    if (Name.starts_with("sust.") || Name.contains(".tensor."))
      return giveUp(I, "writes through a surface or tensor map");
    // A texture may be bound to an output.
    if (is_contained({"tex", "tld4", "suld"}, Name.split('.').first))
      readUnseen();
    for (const Use &Actual : I.args()) {
      if (!Actual->getType()->isPtrOrPtrVectorTy())
        continue;
      read(I, Actual);
      if (!I.onlyReadsMemory() &&
          !I.onlyReadsMemory(I.getArgOperandNo(&Actual)))
        write(I, Actual, I.getType()->isVoidTy() ? nullptr : I.getType());
      if (I.doesNotAccessMemory())
        expose(Actual);
    }
  }

  void visitCallBase(CallBase &Call) {
    if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
      if (writesGlobalMemory(Asm->getAsmString()))
        giveUp(Call, "writes memory in inline assembly");
      if (Asm->getAsmString().contains('[')) {
        readUnseen();
        for (const Value *Actual : Call.args())
          read(Call, Actual);
      }
      for (const Value *Actual : Call.args())
        expose(Actual);
    } else if (auto Callees = Pointers.calleesOf(Call); Callees.empty()) {
      giveUp(Call, "calls through a pointer");
    } else if (Callees.front()->isDeclaration()) {
      visitLibraryCall(Call, Callees.front()->getName());
    } else {
      for (const Use &Actual : Call.args())
        if (Call.isByValArgument(Call.getArgOperandNo(&Actual)))
          read(Call, Actual);
    }
  }

private:
  /// Memory that is stored as bits, as a `half`, a whole `float4` or the result
  /// of atomicCAS is, has the floating-point type that it is declared with.
  static void adopt(const DIType *Declared, Written &How) {
    if (Element Kind = elementOf(Declared);
        How && How.Element == Element::Bits && !How.HasMixedFloats &&
        Kind != Element::Bits)
      How = {How.First, sizeOf(Kind), Kind};
  }

  void visitLibraryCall(CallBase &Call, StringRef Name) {
    Result.Prints |= Name == "vprintf" || Name == "__assertfail";
    if (Name.consume_front(ptx::LibraryPrefix)) {
      if (Name == "tex")
        readUnseen();
      if (Name == "surface" && any_of(Call.users(), IsaPred<StoreInst>))
        giveUp(Call, "writes through a surface or tensor map");
      return;
    }
    if (Name.starts_with("__nv_nan") || Name == "__assertfail" ||
        Name == "__nvvm_reflect")
      return;
    if (Name.starts_with("__nv_")) {
      // frexp and remquo store an int; sincos and modf, what they were given.
      Type *Stored = Name.contains("frexp") || Name.contains("remquo")
                         ? Type::getInt32Ty(Call.getContext())
                     : Call.arg_empty() ? nullptr
                                        : Call.getArgOperand(0)->getType();
      for (const Value *Actual : Call.args())
        if (Actual->getType()->isPointerTy())
          write(Call, Actual, Stored);
      return;
    }
    Result.CanRedirect = false;
    if (Name == "free") {
      if (!isOnly(Call.getArgOperand(0), Origin::Heap))
        giveUp(Call, "frees memory that it did not allocate");
    } else if (Name.starts_with("__cudaCDP")) {
      giveUp(Call, "launches kernels, or makes other calls to CUDA");
    } else if (Name != "vprintf" && Name != "malloc") {
      giveUp(Call, "calls '" + demangle(Name) + "', which is in another file");
    }
  }

  static SlotPosition positionOf(const Origin &Slot) {
    assert(Slot.Kind == Origin::Slot && "the origin is not an argument");
    return {cast<Argument>(Slot.Base)->getArgNo(), Slot.Offset};
  }

  void noteSlots(const Value &V) {
    for (const Origin &O : Pointers.of(&V))
      if (O.Kind == Origin::Slot && holdsPointer(V.getType()))
        Result.Slots.try_emplace(positionOf(O));
  }

  bool isOnly(const Value *Pointer, Origin::KindType Kind) const {
    return all_of(Pointers.of(Pointer),
                  [&](const Origin &O) { return O.Kind == Kind; });
  }

  bool isPrivate(const Value *Pointer) const {
    return isOnly(Pointer, Origin::Private);
  }

  void giveUp(const Instruction &I, const Twine &Obstacle) {
    Result.CanRedirect = false;
    if (!Result.Opaque) {
      Result.Opaque = &I;
      Result.Obstacle = Obstacle.str();
    }
  }

  /// Notes that the bits of \p V become data. If it is an address in global
  /// memory, a replica that ran on a copy would then compute something else.
  void expose(const Value *V) {
    if (holdsPointer(V->getType()) && !isPrivate(V))
      Result.CanRedirect = false;
  }

  void readUnseen() {
    Result.CanRedirect = false;
    Result.ReadsUnseen = true;
  }

  void read(const Instruction &I, const Value *Pointer) {
    if (!holdsPointer(Pointer->getType()))
      return;
    for (const Origin &O : Pointers.of(Pointer)) {
      if (O.Kind == Origin::Unknown)
        readUnseen();
      else if (O.Kind == Origin::Slot)
        Result.Accesses.push_back({&I, Pointer, positionOf(O), false});
      else if (O.Kind == Origin::Variable || O.Kind == Origin::Constant)
        Result.ReadVariables.insert(cast<GlobalVariable>(O.Base));
      Result.CanRedirect &= O.Kind != Origin::Variable;
    }
  }

  /// Notes that \p Size bytes at \p Pointer are read as data, which exposes any
  /// slot among them.
  void readAsData(const Value *Pointer, std::optional<uint64_t> Size) {
    for (const Origin &Address : Pointers.of(Pointer)) {
      if (Address.Kind != Origin::Private)
        continue;
      auto *Whole = dyn_cast_or_null<Argument>(Address.Base);
      if (Whole && (Address.Offset == Origin::AnyOffset || !Size) &&
          any_of(make_first_range(Result.Slots), [&](SlotPosition Slot) {
            return Slot.first == Whole->getArgNo();
          }))
        Result.CanRedirect = false;
      for (const Origin &O : Pointers.storedIn(Address, Size))
        if (O.Kind == Origin::Slot && Result.Slots.count(positionOf(O)))
          Result.CanRedirect = false;
    }
  }

  void update(const Instruction &I, const Value *Pointer, const Value *New) {
    read(I, Pointer);
    write(I, Pointer, New->getType());
    readAsData(Pointer, DL.getTypeStoreSize(New->getType()));
    expose(New);
  }

  /// \p Stored is null for untyped bytes.
  void write(const Instruction &I, const Value *Pointer, Type *Stored) {
    for (const Origin &O : Pointers.of(Pointer))
      if (O.Kind == Origin::Slot) {
        Result.Slots[positionOf(O)].add(written(I, Stored));
        Result.Accesses.push_back({&I, Pointer, positionOf(O), true});
      } else if (O.Kind == Origin::Variable) {
        Result.Variables[cast<GlobalVariable>(O.Base)].add(written(I, Stored));
        Result.CanRedirect = false;
      } else if (O.Kind == Origin::Unknown) {
        giveUp(I, "writes through a pointer that it loads from memory or "
                  "makes from an integer");
      }
  }

  Written written(const Instruction &I, Type *Stored) const {
    Type *Scalar = Stored ? Stored->getScalarType() : nullptr;
    uint64_t Size = Scalar ? DL.getTypeStoreSize(Scalar).getFixedValue() : 1;
    Element Kind = !Scalar                ? Element::Bits
                   : Scalar->isFloatTy()  ? Element::Float
                   : Scalar->isDoubleTy() ? Element::Double
                   : Scalar->isHalfTy()   ? Element::Half
                   : Scalar->isBFloatTy() ? Element::BFloat16
                                          : Element::Bits;
    return {&I, Size, Kind};
  }

  PointerOrigins Pointers;
  const DataLayout &DL;
  KernelWrites Result;
};

} // namespace

std::string KernelWrites::nameOf(SlotPosition Slot) const {
  const Argument &A = *Kernel->getArg(Slot.first);
  std::string Name =
      A.hasName() ? A.getName().str() : "argument " + utostr(Slot.first + 1);
  return A.hasByValAttr() ? Name + " at byte " + utostr(Slot.second) : Name;
}

void Written::add(const Written &Other) {
  if (!First) {
    *this = Other;
  } else if (Other) {
    ElementSize = std::gcd(ElementSize, Other.ElementSize);
    HasMixedFloats |= Other.HasMixedFloats ||
                      (Element != Other.Element && Element != Element::Bits &&
                       Other.Element != Element::Bits);
    if (Element != Other.Element)
      Element = Element::Bits;
  }
}

std::string Written::elementName() const {
  constexpr const char *Names[] = {"", "float", "double", "half", "bfloat16"};
  return Element == Element::Bits ? utostr(ElementSize * 8) + " bits"
                                  : Names[unsigned(Element)];
}

SmallVector<Written> KernelWrites::outputs() const {
  SmallVector<Written> All(make_second_range(Variables));
  for (const Written &How : make_second_range(Slots))
    if (How)
      All.push_back(How);
  return All;
}

std::optional<double> KernelWrites::neededTolerance() const {
  // A sum of n terms is off by up to n roundings, in whatever order it is made.
  // These allow for tens of thousands of floats, and millions of doubles. A sum
  // in 16 bits depends too much on the order for any.
  constexpr double OfFloats = 1e-3, OfDoubles = 1e-9;
  auto Has = [&](Element Kind) {
    return any_of(outputs(),
                  [=](const Written &How) { return How.Element == Kind; });
  };
  if (Varies.Kind == Variation::None)
    return 0;
  if (Varies.Kind == Variation::Arbitrary || Has(Element::Half) ||
      Has(Element::BFloat16))
    return std::nullopt;
  return Has(Element::Float)    ? std::optional(OfFloats)
         : Has(Element::Double) ? std::optional(OfDoubles)
                                : std::nullopt;
}

void KernelWrites::add(const KernelWrites &Other) {
  if (!Kernel)
    Kernel = Other.Kernel;
  auto Own = [&](const GlobalVariable *Variable) {
    const GlobalVariable *Same =
        Kernel->getParent()->getNamedGlobal(Variable->getName());
    return Same ? Same : Variable;
  };
  for (const auto &[Slot, How] : Other.Slots)
    Slots[Slot].add(How);
  for (const auto &[Variable, How] : Other.Variables)
    Variables[Own(Variable)].add(How);
  ReadVariables.insert_range(map_range(Other.ReadVariables, Own));
  if (!Opaque) {
    Opaque = Other.Opaque;
    Obstacle = Other.Obstacle;
  }
  CanRedirect &= Other.CanRedirect;
  Prints |= Other.Prints;
  Varies.add(Other.Varies);
}

KernelWrites findKernelWrites(const Function &Kernel) {
  assert(!Kernel.isDeclaration() && "the kernel has no body");
  return WriteFinder(Kernel).run();
}

} // namespace ckpt
