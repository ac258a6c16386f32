#include "regions/instrument/writes.h"

#include "regions/backup.h"
#include "regions/instrument/inline_asm.h"
#include "regions/instrument/intrusive_counts.h"
#include "regions/source_lines.h"
#include "support/llvm_compat.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace ckpt {
namespace {

class WriteInstrumenter : public InstVisitor<WriteInstrumenter> {
public:
  explicit WriteInstrumenter(Instruction &I) : B(&I), DL(I.getDataLayout()) {}

  void visitStoreInst(StoreInst &I) {
    Value *Stored = I.getValueOperand();
    if (I.isAtomic() && fitsInWord(Stored->getType())) {
      if (isRelease(I) || Stored->getType()->isIntegerTy(8)) {
        exchangeInstead(I);
        I.eraseFromParent();
        return;
      }
      // A relaxed store is no lock. Only a team, whose threads may store to it
      // in any order, needs to know just what it replaced.
      Instruction *InTeam, *Alone;
      SplitBlockAndInsertIfThenElse(
          rt::isObserved(B), &I, &InTeam, &Alone,
          MDBuilder(I.getContext()).createUnlikelyBranchWeights());
      B.SetInsertPoint(InTeam);
      exchangeInstead(I);
      moveBefore(I, *Alone);
      B.SetInsertPoint(&I);
    } else if (I.isAtomic()) {
      return backUpWideAtomic(I.getPointerOperand(), Stored->getType());
    }
    Backup Made = backUp(I.getPointerOperand(), I.getValueOperand()->getType());
    Made.setHasSoleStore(true);
    // A volatile store may be to a device's register, which a rollback should
    // not write unless the value has changed.
    Made.setIsWritten(I.isSimple());
  }

  void visitAtomicRMWInst(AtomicRMWInst &I) {
    Value *Address = I.getPointerOperand(), *Operand = I.getValOperand();
    if (!fitsInWord(I.getType()))
      return backUpWideAtomic(Address, I.getType());
    watchIntrusiveCount(I);
    B.SetInsertPoint(I.getNextNode());
    Value *Size = sizeOf(I.getType());
    if (I.getOperation() == AtomicRMWInst::Add)
      rt::AtomicAdded.call(B, {Address, Size, &I, Operand});
    else if (I.getOperation() == AtomicRMWInst::Sub)
      rt::AtomicAdded.call(B, {Address, Size, &I, B.CreateNeg(Operand)});
    else
      recordReplaced(Address, Size, &I,
                     buildAtomicRMWValue(I.getOperation(), B, &I, Operand));
  }

  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    using namespace PatternMatch;
    Value *Old = I.getCompareOperand();
    Value *Address = I.getPointerOperand(), *New = I.getNewValOperand();
    if (!fitsInWord(Old->getType()))
      return backUpWideAtomic(Address, Old->getType());
    B.SetInsertPoint(I.getNextNode());
    Value *Nothing = B.getInt64(0);
    Value *Size = B.CreateSelect(B.CreateExtractValue(&I, 1),
                                 sizeOf(Old->getType()), Nothing);
    // A spin lock swaps one constant for another.
    if (!Old->getType()->isIntegerTy() || isa<Constant>(New))
      return recordReplaced(Address, Size, Old, New);

    // A compare-and-swap loop that adds, such as an increment of a non-zero
    // reference count, is undone by a subtraction. Where the IR does not show
    // the addition, a difference of one is taken for it.
    Value *Delta = B.CreateSub(New, Old);
    if (match(New, m_c_Add(m_Specific(Old), m_Value()))) {
      rt::AtomicAdded.call(B, {Address, Size, Old, Delta});
      return;
    }
    Value *IsCount = B.CreateICmpEQ(
        B.CreateBinaryIntrinsic(Intrinsic::abs, Delta, B.getFalse()),
        ConstantInt::get(Old->getType(), 1));
    rt::AtomicAdded.call(
        B, {Address, B.CreateSelect(IsCount, Size, Nothing), Old, Delta});
    recordReplaced(Address, B.CreateSelect(IsCount, Nothing, Size), Old, New);
  }

  void visitVAArgInst(VAArgInst &I) { backUpVAList(I.getPointerOperand()); }

  void visitIntrinsicInst(IntrinsicInst &I) {
    if (auto *Memory = dyn_cast<AnyMemIntrinsic>(&I)) {
      Backup::create(B, Memory->getRawDest(), Memory->getLength())
          .setIsWritten(true);
      return;
    }
    if (!visitGeneric(I) && !visitX86(I) && !visitAArch64(I) &&
        mayWriteThroughArguments(I))
      emitUnknown(B, I, "'" + I.getCalledFunction()->getName() + "'");
  }

  /// Only inline assembly gets here.
  void visitCallBase(CallBase &I) {
    if (auto Outputs = assemblyOutputs(I))
      for (auto [Address, Size] : *Outputs)
        Backup::create(B, Address, B.getInt64(Size));
    else
      emitUnknown(
          B, I,
          "inline assembly in '" +
              demangle(I.getFunction()->getName().rsplit(".ckpt").first) + "'");
  }

private:
  Value *sizeOf(Type *T) {
    return B.CreateTypeSize(B.getInt64Ty(), DL.getTypeStoreSize(T));
  }

  bool fitsInWord(Type *T) const { return DL.getTypeStoreSize(T) <= 8; }

  Backup backUp(Value *Address, Type *T) {
    return Backup::create(B, Address, sizeOf(T));
  }

  void backUpVAList(Value *List) {
    Triple Target = targetOf(*B.GetInsertBlock()->getModule());
    uint64_t Size = Target.isAArch64() ? 32 : Target.isX86() ? 24 : 8;
    Backup::create(B, List, B.getInt64(Size));
  }

  /// Records an atomic operation after it has run, with the value that it
  /// actually replaced.
  void recordReplaced(Value *Address, Value *Size, Value *Old, Value *New) {
    rt::AtomicReplaced.call(B, {Address, Size, asWord(Old), asWord(New)});
  }

  Value *asWord(Value *V) {
    return V->getType()->isIntOrPtrTy()
               ? V
               : B.CreateBitCast(
                     V, B.getIntNTy(DL.getTypeSizeInBits(V->getType())));
  }

  /// Emits an exchange that does what \p Store does, and records it.
  void exchangeInstead(StoreInst &Store) {
    Value *Address = Store.getPointerOperand();
    Value *New = asWord(Store.getValueOperand());
    AtomicRMWInst *Old = B.CreateAtomicRMW(
        AtomicRMWInst::Xchg, Address, New, Store.getAlign(),
        getMergedAtomicOrdering(Store.getOrdering(), AtomicOrdering::Monotonic),
        Store.getSyncScopeID());
    Old->setVolatile(Store.isVolatile());
    recordReplaced(Address, sizeOf(New->getType()), Old, New);
  }

  /// Each thread of a team publishes its backup before it writes, so the first
  /// to be published has the oldest value.
  void backUpWideAtomic(Value *Address, Type *T) {
    backUp(Address, T);
    rt::Releasing.call(B);
  }

  /// Converts \p Mask to a vector of i1. An x86 mask is the sign bits of a
  /// vector, or the bits of an integer.
  Value *toBooleans(Value *Mask) {
    auto *Vector = dyn_cast<FixedVectorType>(Mask->getType());
    if (!Vector)
      return B.CreateBitCast(
          Mask, FixedVectorType::get(B.getInt1Ty(),
                                     Mask->getType()->getIntegerBitWidth()));
    return Vector->getElementType()->isIntegerTy(1) ? Mask
                                                    : B.CreateIsNeg(Mask);
  }

  static unsigned lanesOf(const Value *V) {
    return cast<FixedVectorType>(V->getType())->getNumElements();
  }

  void backUpLanes(Value *Address, Value *Mask, unsigned Lanes,
                   uint64_t LaneSize) {
    Mask = toBooleans(Mask);
    Value *Bits = B.CreateBitCast(Mask, B.getIntNTy(lanesOf(Mask)));
    Bits = B.CreateTrunc(Bits, B.getIntNTy(Lanes));
    for (unsigned First = 0; First < Lanes; First += 64)
      rt::BackupLanes.call(
          B, {First ? B.CreateConstGEP1_64(B.getInt8Ty(), Address,
                                           First * LaneSize)
                    : Address,
              B.getInt64(std::min(Lanes - First, 64U) * LaneSize),
              B.getInt64(LaneSize), First ? B.CreateLShr(Bits, First) : Bits});
  }

  uint64_t laneSize(const Value *Vector) const {
    return DL.getTypeStoreSize(Vector->getType()->getScalarType());
  }

  /// Emits a loop over the lanes of a scalable vector. \p Place is the address
  /// of the first lane, or a vector of the addresses of all.
  void backUpScalable(Value *Place, Value *Mask, uint64_t LaneSize) {
    SplitBlockAndInsertForEachLane(
        cast<VectorType>(Mask->getType())->getElementCount(), B.getInt64Ty(),
        positionOf(*B.GetInsertPoint()), [&](IRBuilderBase &In, Value *Lane) {
          Value *Size = In.getInt64(LaneSize);
          Value *Address =
              Place->getType()->isVectorTy()
                  ? In.CreateExtractElement(Place, Lane)
                  : In.CreatePtrAdd(Place, In.CreateMul(Lane, Size));
          Backup::create(In, Address,
                         In.CreateSelect(In.CreateExtractElement(Mask, Lane),
                                         Size, In.getInt64(0)));
        });
  }

  void backUpMasked(Value *Address, Value *Mask, Value *Data) {
    if (Mask->getType()->isScalableTy())
      return backUpScalable(Address, Mask, laneSize(Data));
    backUpLanes(Address, Mask, lanesOf(Data), laneSize(Data));
  }

  void backUpScatter(Value *Addresses, Value *Mask, Value *Data) {
    if (Mask->getType()->isScalableTy())
      return backUpScalable(Addresses, Mask, laneSize(Data));
    Mask = toBooleans(Mask);
    for (unsigned Lane = 0; Lane < std::min(lanesOf(Addresses), lanesOf(Data));
         ++Lane)
      Backup::create(B, B.CreateExtractElement(Addresses, Lane),
                     B.CreateSelect(B.CreateExtractElement(Mask, Lane),
                                    B.getInt64(laneSize(Data)), B.getInt64(0)));
  }

  bool visitGeneric(IntrinsicInst &I) {
    auto Arg = [&](unsigned N) { return I.getArgOperand(N); };
    if (isMemsetPattern(I)) {
      Backup::create(
          B, Arg(0),
          B.CreateMul(coerce(B, Arg(2), B.getInt64Ty()),
                      B.getInt64(DL.getTypeAllocSize(Arg(1)->getType()))));
      return true;
    }
    switch (I.getIntrinsicID()) {
    case Intrinsic::vastart:
    case Intrinsic::vacopy:
      backUpVAList(Arg(0));
      return true;
    case Intrinsic::masked_store:
      backUpMasked(Arg(1), storeMask(I), Arg(0));
      return true;
    case Intrinsic::masked_scatter:
      backUpScatter(Arg(1), storeMask(I), Arg(0));
      return true;
    case Intrinsic::masked_compressstore: {
      if (Arg(2)->getType()->isScalableTy())
        return false;
      Value *Bits = B.CreateBitCast(Arg(2), B.getIntNTy(lanesOf(Arg(2))));
      Value *Count = B.CreateUnaryIntrinsic(Intrinsic::ctpop, Bits);
      Backup::create(B, Arg(1),
                     B.CreateMul(coerce(B, Count, B.getInt64Ty()),
                                 B.getInt64(laneSize(Arg(0)))));
      return true;
    }
    case Intrinsic::vaend:
    case Intrinsic::stackrestore:
    case Intrinsic::prefetch:
    case Intrinsic::clear_cache:
      return true;
    default:
      return I.isAssumeLikeIntrinsic() || isa<InstrProfInstBase>(I) ||
             I.isLaunderOrStripInvariantGroup();
    }
  }

  bool visitX86(IntrinsicInst &I) {
    auto Arg = [&](unsigned N) { return I.getArgOperand(N); };
    StringRef Name = Intrinsic::getBaseName(I.getIntrinsicID());
    if (!Name.consume_front("llvm.x86."))
      return false;

    if (Name.contains(".maskstore.")) {
      backUpMasked(Arg(0), Arg(1), Arg(2));
    } else if (Name == "sse2.maskmov.dqu") {
      backUpMasked(Arg(2), Arg(1), Arg(0));
    } else if (Name.starts_with("avx512.mask.scatter")) {
      // (base, mask, indices, data, scale)
      auto *Offsets = FixedVectorType::get(B.getInt64Ty(), lanesOf(Arg(2)));
      Value *Scale =
          ConstantInt::get(Offsets, cast<ConstantInt>(Arg(4))->getZExtValue());
      backUpScatter(
          B.CreatePtrAdd(Arg(0),
                         B.CreateMul(B.CreateSExt(Arg(2), Offsets), Scale)),
          Arg(1), Arg(3));
    } else if (Name.starts_with("avx512.mask.pmov") && Name.contains(".mem.")) {
      // The letter before ".mem" is the width that lanes are narrowed to.
      char Width = Name[Name.find(".mem.") - 1];
      backUpLanes(Arg(0), Arg(2), lanesOf(Arg(1)),
                  Width == 'b'   ? 1
                  : Width == 'w' ? 2
                                 : 4);
    } else if (Name.starts_with("directstore")) {
      backUp(Arg(0), Arg(1)->getType());
    } else if (Name == "sse.stmxcsr") {
      backUp(Arg(0), B.getInt32Ty());
    } else if (Name == "movdir64b") {
      Backup::create(B, Arg(0), B.getInt64(64));
    } else {
      return is_contained(
          {"sse.ldmxcsr", "sse2.clflush", "clflushopt", "clwb", "cldemote"},
          Name);
    }
    return true;
  }

  /// These stores take their vectors first and their address last. Several
  /// vectors are interleaved, or follow one another, with no gap.
  bool visitAArch64(IntrinsicInst &I) {
    StringRef Name = Intrinsic::getBaseName(I.getIntrinsicID());
    if (!Name.consume_front("llvm.aarch64."))
      return false;
    static const Regex Whole("^neon[.]st(1x)?[234]$"),
        OneLane("^neon[.]st[234]lane$"), Predicated("^sve[.]st([1234]|nt1)$");
    auto FromEnd = [&](unsigned N) {
      return I.getArgOperand(I.arg_size() - N);
    };
    if (Whole.match(Name))
      Backup::create(
          B, FromEnd(1),
          B.getInt64(
              (I.arg_size() - 1) *
              DL.getTypeStoreSize(FromEnd(2)->getType()).getFixedValue()));
    else if (OneLane.match(Name))
      Backup::create(B, FromEnd(1),
                     B.getInt64((I.arg_size() - 2) * laneSize(FromEnd(3))));
    else if (Predicated.match(Name))
      backUpScalable(FromEnd(1), FromEnd(2),
                     (I.arg_size() - 2) * laneSize(FromEnd(3)));
    else
      return Name == "prefetch" || Name.starts_with("sve.prf");
    return true;
  }

  static bool mayWriteThroughArguments(const IntrinsicInst &I) {
    return isModSet(I.getMemoryEffects().getModRef(IRMemLocation::ArgMem)) &&
           any_of(I.args(), [](const Use &U) {
             return U->getType()->isPtrOrPtrVectorTy();
           });
  }

  IRBuilder<> B;
  const DataLayout &DL;
};

} // namespace

Value *writtenAddress(Instruction &I) {
  if (isa<StoreInst>(I))
    return I.getOperand(1);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, VAArgInst, AnyMemIntrinsic,
          VAStartInst, VACopyInst>(I))
    return I.getOperand(0);
  return nullptr;
}

bool isRelease(const Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    return Assembly &&
           StringRef(Assembly->getConstraintString()).contains("~{memory}");
  }
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return isReleaseOrStronger(Store->getOrdering());
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isReleaseOrStronger(Update->getOrdering());
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return isReleaseOrStronger(Swap->getSuccessOrdering());
  auto *Fence = dyn_cast<FenceInst>(&I);
  return Fence && isReleaseOrStronger(Fence->getOrdering());
}

void backUpWrites(Instruction &I) {
  // Addresses in other spaces, such as x86's segment-relative ones, are not
  // linear, so the log cannot hold them.
  if (Value *Address = writtenAddress(I);
      Address && Address->getType()->getPointerAddressSpace() != 0) {
    IRBuilder<> B(&I);
    return emitUnknown(B, I, "a write to another address space");
  }
  WriteInstrumenter(I).visit(I);
}

} // namespace ckpt
