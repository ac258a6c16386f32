// A backup is skipped if it falls in a range that the region has backed up. The
// range is one that was foreseen for it, or an earlier one in the same array:
//
//   memset(count, 0, 4 * m);      backed up as one range
//   for (i = 0; i < n; i++)
//     count[key[i]]++;            backed up only outside that range
//
// An earlier range's backup need not have run, so its bounds are kept in
// variables that each start of the region empties.

#include "optimize/hoist_context.h"

#include "support/llvm_compat.h"
#include "support/open_regions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ckpt {

/// How many addresses in a range of \p Size bytes have room for \p B.
static Value *placesFor(Backup B, Value *Size, IRBuilderBase &Builder) {
  return Builder.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, Size,
      Builder.CreateSub(B.size(), Builder.getInt64(1)));
}

/// Lets \p B run only if \p IsOutside holds. Its address is computed afresh
/// there, so that the store can still fold the computation.
static void guardScattered(Backup B, Value *IsOutside, HoistContext &Context) {
  Context.guard(B, IsOutside);
  Instruction *User = B.call();
  while (auto *Step = dyn_cast<GetElementPtrInst>(User->getOperand(0))) {
    if (Context.LI.getLoopFor(Step->getParent()) !=
        Context.LI.getLoopFor(B.block()))
      break;
    Instruction *Copy = IRBuilder<>(User).Insert(Step->clone());
    User->setOperand(0, Copy);
    User = Copy;
  }
}

/// Splits \p Address into \p Array + (Index << Shift), if it has that form.
static std::optional<std::pair<Value *, unsigned>>
indexOf(Value *Address, Value *Array, IRBuilderBase &B, ScalarEvolution &SE) {
  OffsetTerms Terms;
  APInt Constant(64, 0);
  while (SE.getSCEV(Address) != SE.getSCEV(Array)) {
    auto *Step = dyn_cast<GEPOperator>(Address);
    if (!Step || !Step->collectOffset(SE.getDataLayout(), 64, Terms, Constant))
      return std::nullopt;
    Address = Step->getPointerOperand();
  }
  if (Terms.size() != 1)
    return std::nullopt;
  auto [Index, Scale] = Terms.front();
  if (!Index->getType()->isIntegerTy(64) || !Scale.isPowerOf2() ||
      Constant.countr_zero() < Scale.logBase2())
    return std::nullopt;
  if (!Constant.isZero())
    Index = B.CreateAdd(Index, B.getInt(Constant.ashr(Scale.logBase2())));
  return {{Index, Scale.logBase2()}};
}

/// Moves \p B up to a load of its bytes just before it, so that the test for it
/// does not come between the parts of an increment.
static void moveBeforeLoad(Backup B) {
  constexpr unsigned MaxDistance = 4;
  Instruction *I = B.call()->getPrevNode();
  for (unsigned Step = 0; I && Step < MaxDistance && !I->mayHaveSideEffects();
       ++Step, I = I->getPrevNode())
    if (isa<LoadInst>(I) && I->getOperand(0) == B.address())
      return moveBefore(*B.call(), *I);
}

/// Tests whether \p B is outside the note's range. Where it can, it compares
/// the index, and leaves all arithmetic to the note.
static Value *isOutside(Backup B, Foreseen Note, ScalarEvolution &SE) {
  IRBuilder<> AtNote(Note.call()), Here(B.call());
  Value *Places = placesFor(B, Note.size(), AtNote);
  auto ToIndex = [&](Value *Offset, unsigned Shift) {
    return AtNote.CreateAShr(
        AtNote.CreateAdd(Offset, AtNote.getInt64((1ULL << Shift) - 1)), Shift);
  };
  if (auto Indexed = indexOf(B.address(), Note.start(), Here, SE))
    return Here.CreateICmpUGE(Indexed->first, ToIndex(Places, Indexed->second));

  Value *Array = Note.array(SE).Pointer;
  if (auto Indexed = indexOf(B.address(), Array, Here, SE)) {
    auto [Index, Shift] = *Indexed;
    Value *First = bytesBetween(AtNote, Array, Note.start());
    Value *IsBefore = Here.CreateICmpSLT(Index, ToIndex(First, Shift));
    Value *End = ToIndex(AtNote.CreateAdd(First, Places), Shift);
    return Here.CreateOr(IsBefore, Here.CreateICmpSGE(Index, End));
  }
  return Here.CreateICmpUGE(bytesBetween(Here, Note.start(), B.address()),
                            Places);
}

static void filterScattered(Backup B, Foreseen Note, HoistContext &Context) {
  moveBeforeLoad(B);
  guardScattered(B, isOutside(B, Note, Context.SE), Context);
}

static void filterRange(Backup B, Foreseen Note, HoistContext &Context) {
  IRBuilder<> AtNote(Note.call()), Here(B.call());
  Value *End = AtNote.CreatePtrAdd(Note.start(), Note.size());
  Context.guard(
      B, Here.CreateOr(Here.CreateICmpULT(B.address(), Note.start()),
                       Here.CreateICmpUGT(
                           Here.CreatePtrAdd(B.address(), B.size()), End)));
  B.call()->addFnAttr(Attribute::Cold);
}

/// A longjmp may bring back one of a range's bounds without the other.
static bool keepsBoundsTogether(const Function &F) {
  return !F.callsFunctionThatReturnsTwice();
}

void findForeseenRanges(Function &F, HoistContext &Context) {
  OpenRegions Regions(F);
  DenseMap<const BasicBlock *, SmallVector<Foreseen, 1>> Notes;
  for (Instruction &I : instructions(F))
    if (std::optional<Foreseen> Note = Foreseen::match(I))
      Notes[I.getParent()].push_back(*Note);
  if (Notes.empty() || !keepsBoundsTogether(F))
    return;

  // Vectorisation puts its tests between a note and the loop.
  constexpr unsigned MaxDominators = 48;
  auto NoteFor = [&](Backup B) -> std::optional<Foreseen> {
    DomTreeNode *Node = Context.DT.getNode(B.block());
    for (unsigned Step = 0; Node && Step < MaxDominators;
         ++Step, Node = Node->getIDom())
      for (Foreseen Note : Notes.lookup(Node->getBlock()))
        if (auto Array = ArrayGuess::of(B.address(), *Note.call(), Context.DT,
                                        Context.SE);
            Array && Array->matches(Note.array(Context.SE)) &&
            Context.DT.dominates(Note.call(), B.call()) &&
            Regions.shareLog(*Note.call(), *B.call(), Context.DT))
          return Note;
    return std::nullopt;
  };
  for (Backup B : backupsIn(make_pointer_range(F)))
    if (std::optional<Foreseen> Note =
            B.isPartial() ? std::nullopt : NoteFor(B))
      Context.LikelyIn.insert({B.call(), *Note});
}

void filterByForeseenRanges(Function &F, HoistContext &Context) {
  ScalarEvolution &SE = Context.SE;
  SmallVector<std::pair<Backup, Foreseen>> Candidates;
  // A range is not needed if its backups have all left the loop.
  SmallPtrSet<CallInst *, 4> BackedUp;
  for (Backup B : backupsIn(make_pointer_range(F))) {
    auto Found = Context.LikelyIn.find(B.call());
    if (Found == Context.LikelyIn.end())
      continue;
    Foreseen Note = Found->second;
    if (!Context.DT.dominates(Note.call(), B.call()))
      continue;
    Candidates.emplace_back(B, Note);
    if (Loop *L = Context.LI.getLoopFor(B.block());
        L && !L->contains(Note.call()) && BackedUp.insert(Note.call()).second) {
      IRBuilder<> AtNote(Note.call());
      Backup::create(AtNote, Note.start(), Note.size());
    }
  }

  for (auto [B, Note] : Candidates) {
    if (!BackedUp.contains(Note.call()))
      continue;
    Context.reportHoisted(
        B, "Filter", "for the addresses in a range that is sure to be used");
    if (SE.getSCEV(B.address()) == SE.getSCEV(Note.start()) &&
        SE.getSCEV(B.size()) == SE.getSCEV(Note.size()))
      B.erase();
    else if (B.constantSize() > 0)
      filterScattered(B, Note, Context);
    else
      filterRange(B, Note, Context);
  }
}

/// The array that \p Pointer indexes in \p L.
static Value *indexedArray(Value *Pointer, const Loop &L) {
  while (auto *Element = dyn_cast<GetElementPtrInst>(Pointer)) {
    if (L.isLoopInvariant(Element))
      break;
    Pointer = Element->getPointerOperand();
  }
  return Pointer;
}

static void filter(Backup B, Backup Range, Instruction &RegionStart,
                   HoistContext &Context) {
  IRBuilder<> Builder(Range.call());
  Type *Word = Builder.getInt64Ty();
  AllocaInst *First = Context.createVariable(RegionStart, Builder.getInt64(0));
  AllocaInst *Places = Context.createVariable(RegionStart, Builder.getInt64(0));
  Builder.CreateStore(Builder.CreatePtrToInt(Range.address(), Word), First);
  Builder.CreateStore(placesFor(B, Range.size(), Builder), Places);

  Context.reportHoisted(B, "Filter", "for the addresses in an earlier range");
  moveBeforeLoad(B);
  Builder.SetInsertPoint(B.call());
  Value *Place = Builder.CreateSub(Builder.CreatePtrToInt(B.address(), Word),
                                   Builder.CreateLoad(Word, First));
  guardScattered(B,
                 Builder.CreateICmpUGE(Place, Builder.CreateLoad(Word, Places)),
                 Context);
}

void filterByEarlierRanges(Function &F, HoistContext &Context) {
  OpenRegions Regions(F);
  // An initialiser's range may go to a log of its own.
  if (Regions.initializesStatics() || !keepsBoundsTogether(F))
    return;
  DenseMap<std::pair<const Value *, const SCEV *>, Backup> Ranges;
  SmallVector<std::tuple<Backup, Backup, Instruction *>> Filters;
  for (Backup B : backupsIn(ReversePostOrderTraversal<Function *>(&F))) {
    auto *Region = const_cast<Value *>(Regions.regionAt(*B.call()));
    if (!Region || B.isPartial() || Context.Guarded.contains(B.call()))
      continue;
    Loop *L = Context.LI.getLoopFor(B.block());
    if (B.constantSize().value_or(INT64_MAX) > int64_t(abi::MaxShortBackup)) {
      Ranges.try_emplace({Region, Address::of(B.address(), Context.SE).Base},
                         B);
    } else if (L && B.constantSize() > 0 && staysInRegion(*L) &&
               !L->isLoopInvariant(B.address())) {
      Value *Array = indexedArray(B.address(), *L);
      auto Range = Ranges.find({Region, Address::of(Array, Context.SE).Base});
      auto *Start = dyn_cast<Instruction>(Region);
      if (Range != Ranges.end())
        Filters.emplace_back(B, Range->second,
                             Start ? Start
                                   : &*F.front().getFirstNonPHIOrDbgOrAlloca());
    }
  }
  for (auto [B, Range, Start] : Filters)
    filter(B, Range, *Start, Context);
}

} // namespace ckpt
