// A clone must see each write to global memory, and must do the same on other
// lanes, on other multiprocessors and with its stores left out. So only what is
// known to allow that is let through.

#include "gpu/log/survey.h"

#include "gpu-ckpt/abi.h"
#include "gpu-ckpt/guard/log/abi.h"
#include "gpu/analysis/device_module.h"
#include "gpu/analysis/variation.h"
#include "gpu/log/lanes.h"
#include "gpu/ptx/lift.h"
#include "support/reachability.h"
#include "support/runtime_function.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using ckpt::gpu::abi::Log;

static cl::opt<unsigned>
    MaxPieces("ckpt-max-logged-stores", cl::Hidden, cl::init(128),
              cl::desc("The most stores, of up to 8 bytes each, in the code of "
                       "a kernel that gets a logging clone"));

namespace ckpt {

WriteShape::WriteShape(const Instruction &Write) {
  Align Alignment;
  const DataLayout &DL = Write.getDataLayout();
  if (auto *Block = dyn_cast<MemIntrinsic>(&Write)) {
    Pointer = Block->getRawDest();
    Bytes = knownLength(Block->getLength()).value_or(0);
    Alignment = Block->getDestAlign().valueOrOne();
  } else if (auto *Store = dyn_cast<StoreInst>(&Write)) {
    Pointer = Store->getOperand(1);
    Bytes = DL.getTypeStoreSize(Store->getValueOperand()->getType());
    Alignment = Store->getAlign();
  } else {
    Pointer = Write.getOperand(0);
    Bytes = DL.getTypeStoreSize(Write.getOperand(1)->getType());
    Alignment = Align(Bytes);
  }
  PieceBytes = MinAlign(Bytes | gpu::log::MaxPiece, Alignment.value());
}

StringRef indexReadBy(const Instruction &I, unsigned &Axis) {
  StringRef Name = calleeName(I);
  if (!Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return "";
  auto [Register, Letter] = Name.split('.');
  Axis = StringRef("xyz").find(Letter);
  return is_contained({"tid", "ntid", "ctaid", "nctaid"}, Register) && Axis < 3
             ? Register
             : "";
}

namespace {

constexpr uint64_t MaxStaticShared = 48 << 10, MaxParameterBytes = 4096;

/// Whether a piece of PTX only computes, from its operands.
bool onlyComputes(StringRef Text) {
  return Text.find_first_of("[%") == StringRef::npos &&
         none_of(std::array{"sync", "bar", "fence", "activemask", "exit",
                            "call", "griddep", "wgmma", "setmaxnreg"},
                 [&](StringRef Word) { return Text.contains(Word); });
}

class Surveyor : public InstVisitor<Surveyor> {
public:
  Surveyor(Function &Kernel, const PointerOrigins &Pointers, LogSurvey &Result)
      : Kernel(Kernel), Pointers(Pointers), Result(Result) {}

  void run() {
    for (const Function *F : Pointers.functions())
      visit(const_cast<Function *>(F));
    if (Variation Varies = findVariation(Pointers);
        Varies.Kind == Variation::Arbitrary)
      refuse(Varies.At, Varies.Cause);
    if (Result.Writes.empty())
      refuse(nullptr, "writes no global memory");
    if (Pieces > MaxPieces)
      refuse(nullptr, "has more than " + Twine(MaxPieces) + " stores");
    if (Kernel.hasFnAttribute("nvvm.cluster_dim"))
      refuse(nullptr, "runs in clusters");
    if (parameterBytes() + sizeof(gpu::log::Order) > MaxParameterBytes)
      refuse(nullptr, "leaves no room for another parameter");
    if (staticSharedBytes() + sizeof(gpu::log::BlockState) > MaxStaticShared)
      refuse(nullptr, "leaves no shared memory for a log");
  }

  void visitLoadInst(LoadInst &I) { checkOrdering(I, I.getPointerOperand()); }

  void visitStoreInst(StoreInst &I) {
    checkOrdering(I, I.getPointerOperand());
    if (writesGlobal(I, I.getPointerOperand()))
      add(I);
  }

  void visitAtomicRMWInst(AtomicRMWInst &I) {
    Type *T = I.getType();
    if (!writesGlobal(I, I.getPointerOperand())) {
      if (I.isFloatingPointOperation())
        refuse(&I, "adds floating-point values with atomics in shared memory");
      return;
    }
    if (!I.use_empty())
      return refuse(&I, "uses the value that an atomic returns");
    bool AddsFloats = I.getOperation() == AtomicRMWInst::FAdd &&
                      (T->isFloatTy() || T->isDoubleTy());
    if (!AddsFloats && !T->isIntegerTy(32) && !T->isIntegerTy(64))
      return refuse(&I, "has an atomic of a kind that cannot be logged");
    Result.Traits |= Log::HasAtomics | (AddsFloats ? Log::AddsFloats : 0UL);
    add(I);
  }

  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    refuse(&I, "uses a compare-and-swap");
  }

  void visitFenceInst(FenceInst &I) { refuse(&I, "has a memory fence"); }

  void visitMemIntrinsic(MemIntrinsic &I) {
    if (!writesGlobal(I, I.getRawDest()))
      return;
    if (!knownLength(I.getLength()))
      return refuse(&I, "fills or copies a range of unknown length");
    add(I);
  }

  void visitIntrinsicInst(IntrinsicInst &I) {
    StringRef Name = I.getCalledFunction()->getName();
    if (!Name.consume_front("llvm.nvvm.")) {
      if (!I.isAssumeLikeIntrinsic() && !I.doesNotAccessMemory() &&
          !I.onlyAccessesInaccessibleMemory())
        refuse(&I, "uses '" + Name + "'");
      return;
    }
    StringRef Family = Name.split('.').first;
    if (unsigned Axis = 0; !indexReadBy(I, Axis).empty())
      return requireInKernel(I, "reads its index");
    if (namesLanes(I)) {
      addLaneUser(I);
      return Family == "read" ? void() : meet(I);
    }
    if (Name.starts_with("barrier.cta.") && Name.ends_with(".all"))
      return meet(I);
    if (Family == "membar")
      return refuse(&I, "has a memory fence");
    bool Computes =
        I.doesNotAccessMemory() && !I.isConvergent() && Family != "read";
    if (!Computes && Name != "read.ptx.sreg.warpsize" &&
        !is_contained({"tex", "tld4", "txq"}, Family))
      refuse(&I, "uses '" + Name + "'");
  }

  void visitCallBase(CallBase &Call) {
    if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
      if (namesLanes(Call))
        return addLaneUser(cast<CallInst>(Call));
      // Cooperative groups read a register that most kernels never use.
      if (Call.use_empty() && Call.onlyReadsMemory())
        return;
      if (!onlyComputes(Asm->getAsmString()) && !fetchesTexture(*Asm))
        refuse(&Call, "has inline assembly that does more than compute");
      return;
    }
    const Function *Callee = Call.getCalledFunction();
    if (!Callee)
      return refuse(&Call, "calls through a pointer");
    StringRef Name = Callee->getName();
    if (!Callee->isDeclaration() || Name == "__assertfail")
      return;
    if (!Name.starts_with("__nv") && !Name.starts_with(ptx::LibraryPrefix))
      return refuse(&Call, "calls '" +
                               (Name == "vprintf" ? "printf" : demangle(Name)) +
                               "'");
    for (const Value *Actual : Call.args())
      if (Actual->getType()->isPointerTy() && Name != "__nvvm_reflect" &&
          !Name.starts_with("__nv_nan") && writesGlobal(Call, Actual))
        refuse(&Call, "has a built-in function write global memory");
  }

private:
  /// A texture does not show what its launch has written.
  static bool fetchesTexture(const InlineAsm &Asm) {
    StringRef Text = StringRef(Asm.getAsmString()).trim();
    return Text.starts_with("tex.") && Text.count(';') == 1;
  }

  void refuse(const Instruction *At, const Twine &Obstacle) {
    if (!Result.Obstacle.empty())
      return;
    Result.At = At;
    Result.Obstacle = Obstacle.str();
  }

  void requireInKernel(const Instruction &I, StringRef Deed) {
    if (I.getFunction() != &Kernel)
      refuse(&I, Deed + " in a function that is not inlined");
  }

  bool isOnly(const Value *Pointer,
              std::initializer_list<Origin::KindType> Kinds) const {
    return all_of(Pointers.of(Pointer),
                  [&](const Origin &O) { return is_contained(Kinds, O.Kind); });
  }

  bool writesGlobal(const Instruction &I, const Value *Pointer) {
    if (isOnly(Pointer, {Origin::Private}))
      return false;
    if (!isOnly(Pointer, {Origin::Slot, Origin::Variable}))
      refuse(&I, "writes through a pointer that may not come from an argument "
                 "or a __device__ variable");
    return true;
  }

  /// By such an access, threads talk to one another with no barrier.
  void checkOrdering(const Instruction &I, const Value *Pointer) {
    if (!I.isVolatile() && !I.isAtomic())
      return;
    if (!isOnly(Pointer, {Origin::Private}))
      refuse(&I, "has a volatile or atomic load or store of global memory");
    Result.Traits |= Log::Cooperates;
  }

  void addLaneUser(CallInst &Call) {
    requireInKernel(Call, "uses the lanes of a warp");
    Result.LaneUsers.push_back(&Call);
  }

  void meet(Instruction &I) {
    requireInKernel(I, "waits for other threads");
    Result.Meetings.push_back(&I);
    Result.Traits |= Log::Cooperates;
  }

  void add(Instruction &Write) {
    requireInKernel(Write, "writes global memory");
    if (auto *Store = dyn_cast<StoreInst>(&Write))
      if (Type *T = Store->getValueOperand()->getType();
          !T->isSingleValueType() || T->getScalarSizeInBits() % 8)
        refuse(&Write, "stores a value of a type that cannot be logged");
    WriteShape Shape(Write);
    Pieces += Shape.Bytes / Shape.PieceBytes;
    Result.Writes.push_back(&Write);
  }

  uint64_t parameterBytes() const {
    uint64_t Bytes = 0;
    for (const Argument &A : Kernel.args())
      Bytes += alignTo(Kernel.getDataLayout().getTypeAllocSize(passedType(A)),
                       sizeof(uint64_t));
    return Bytes;
  }

  uint64_t staticSharedBytes() const {
    uint64_t Bytes = 0;
    for (GlobalValue *G : reachableFrom({&Kernel}))
      if (G->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
        Bytes += alignTo(G->getDataLayout().getTypeAllocSize(G->getValueType()),
                         alignof(gpu::log::BlockState));
    return Bytes;
  }

  Function &Kernel;
  const PointerOrigins &Pointers;
  LogSurvey &Result;
  uint64_t Pieces = 0;
};

} // namespace

LogSurvey::LogSurvey(Function &Kernel, const PointerOrigins &Pointers) {
  Surveyor(Kernel, Pointers, *this).run();
}

} // namespace ckpt
