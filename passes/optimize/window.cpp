// To back up all that such a loop might write could fault, and could cost far
// more than the loop does. So the backup runs a chunk ahead of the loop, never
// past the page that the loop is on, and what was not reached is dropped at the
// exit. The rest of each chunk runs in a copy of the loop that has no backup:
//
//                                bound = null;
//                                while (p is among the first few && *p) {
//                                  backup(p, 4);
//                                  *p++ = x;
//   while (*p) {                 }
//     backup(p, 4);              while (*p) {
//     *p++ = x;          =>        bound = window_up(p, 4);
//   }                              *p++ = x;
//                                  while (p <= bound && *p)
//                                    *p++ = x;
//                                }
//                                if (bound)
//                                  trim_up(p);
//
// If the latch counts, the bound takes the place of its test, so a copy is as
// tight as the loop was. Only the last record of the log can be trimmed, so the
// loop must add no other.

#include "optimize/window.h"

#include "optimize/merge.h"
#include "support/llvm_compat.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ckpt {

/// A run this short is cheaper to log one element at a time.
constexpr int64_t ElementsBeforeWindow = 32;
/// In a longer loop, a record for each element is lost in the rest of the work.
constexpr size_t MaxInstructions = 100;
constexpr size_t MaxInstructionsInTest = 12;

/// Finds an access to the element that every iteration makes if it goes on, and
/// that comes no later than the backup.
static Instruction *findAnchor(const Loop &L, Backup Element,
                               const Access &Saved, HoistContext &Context) {
  for (BasicBlock *BB : L.blocks())
    if (Context.DT.dominates(BB, L.getLoopLatch()))
      for (Instruction &I : *BB)
        if (std::optional<Access> A = Access::of(I, Context.SE);
            A && A->At.Base == Saved.At.Base &&
            A->span().contains(Saved.span()) &&
            (&I == Element.call() || Context.DT.dominates(&I, Element.call())))
          return &I;
  return nullptr;
}

static bool isWorthCopying(const Loop &L) {
  size_t Size = 0;
  for (BasicBlock *BB : L.blocks())
    Size += BB->size();
  return Size <= MaxInstructions && L.isSafeToClone() &&
         isa<BranchInst>(L.getLoopLatch()->getTerminator()) &&
         all_of(L.blocks(), [](BasicBlock *BB) {
           return isa<BranchInst, SwitchInst>(BB->getTerminator()) &&
                  !BB->hasAddressTaken();
         });
}

/// An inner cycle with two entries does not count as a loop.
static bool hasInnerCycle(Loop &L, const LoopInfo &LI) {
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  return !L.isInnermost() || containsIrreducibleCFG<BasicBlock *>(Order, LI);
}

/// A note that unrolling has left in a loop may yet become a backup.
static bool mayAddRecord(const Instruction &I) {
  return rt::mayUseLog(I) || Foreseen::isOne(I);
}

/// Returns the loop's one backup. Neighbours in one block, as for a swap, are
/// merged to make it one.
static std::optional<Backup> soleBackup(const Loop &L, HoistContext &Context) {
  SmallVector<Piece> Pieces;
  const SCEV *Base = nullptr;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : make_filter_range(*BB, mayAddRecord)) {
      std::optional<Backup> B = Backup::match(I);
      std::optional<Access> Saved = Access::of(I, Context.SE);
      if (!B || !Saved || Context.Guarded.contains(&I) ||
          (Base &&
           (Base != Saved->At.Base || BB != Pieces[0].TheBackup.block())))
        return std::nullopt;
      Base = Saved->At.Base;
      Pieces.push_back({*B, Saved->span(), unsigned(Pieces.size())});
    }
  if (splitAtGaps(Pieces).size() != 1)
    return std::nullopt;
  return Pieces.size() == 1 ? Pieces[0].TheBackup : mergePieces(Pieces);
}

/// Adds to \p Tests what makes \p Assumed hold up to iteration \p Last. Returns
/// false if it cannot. LLVM's own test for a wrap takes a count that rests on
/// further assumptions, and in LLVM 19 misses a wrap from zero by a longer
/// step.
static bool addTests(const SCEVPredicate &Assumed, const SCEV *Last,
                     Conditions &Tests, ScalarEvolution &SE) {
  if (auto *Compare = dyn_cast<SCEVComparePredicate>(&Assumed)) {
    Tests.push_back(
        {Compare->getPredicate(), Compare->getLHS(), Compare->getRHS()});
    return true;
  }
  auto *NoWrap = dyn_cast<SCEVWrapPredicate>(&Assumed);
  auto *Step =
      NoWrap ? dyn_cast<SCEVConstant>(NoWrap->getExpr()->getStepRecurrence(SE))
             : nullptr;
  if (!Step)
    return false;

  const SCEV *Start = NoWrap->getExpr()->getStart();
  auto StaysIn = [&](const APInt &Least) {
    const SCEV *Room = Step->getAPInt().isNegative()
                           ? SE.getMinusSCEV(Start, SE.getConstant(Least))
                           : SE.getMinusSCEV(SE.getConstant(Least - 1), Start);
    const SCEV *Steps =
        SE.getUDivExpr(Room, SE.getConstant(Step->getAPInt().abs()));
    Type *Wider = SE.getWiderType(Last->getType(), Steps->getType());
    Tests.push_back({CmpInst::ICMP_ULE, SE.getNoopOrZeroExtend(Last, Wider),
                     SE.getNoopOrZeroExtend(Steps, Wider)});
  };
  unsigned Bits = Step->getAPInt().getBitWidth();
  if (NoWrap->getFlags() & SCEVWrapPredicate::IncrementNUSW)
    StaysIn(APInt::getMinValue(Bits));
  if (NoWrap->getFlags() & SCEVWrapPredicate::IncrementNSSW)
    StaysIn(APInt::getSignedMinValue(Bits));
  return true;
}

/// The addresses that \p Element takes in \p L, if \p Assumed holds. A narrow
/// index gives a recurrence only if it does not wrap around.
static const SCEVAddRecExpr *pathOf(Backup Element, const Loop &L,
                                    Conditions &Assumed,
                                    HoistContext &Context) {
  ScalarEvolution &SE = Context.SE;
  const SCEV *Address = SE.getSCEV(Element.address());
  const SCEV *Longest = SE.getSymbolicMaxBackedgeTakenCount(&L);
  auto *Path = dyn_cast<SCEVAddRecExpr>(Address);
  SCEVPredicates Predicates;
  if (!Path && !isa<SCEVCouldNotCompute>(Longest))
    Path = SE.convertSCEVToAddRecWithPredicates(Address, &L, Predicates);
  if (!Path || !all_of(Predicates, [&](const SCEVPredicate *P) {
        return addTests(*P, Longest, Assumed, SE);
      }))
    return nullptr;
  auto IsKnown = [&](const SCEV *S) { return Context.isKnownBefore(L, S); };
  auto CanTest = [&](const Condition &C) {
    return IsKnown(C.Left) && IsKnown(C.Right);
  };
  return IsKnown(Path->getStart()) && all_of(Assumed, CanTest) ? Path : nullptr;
}

Expected<Window> Window::prepare(Loop &L, HoistContext &Context) {
  std::optional<Backup> Element =
      hasInnerCycle(L, Context.LI) ? std::nullopt : soleBackup(L, Context);
  if (!Element)
    return createStringError(
        "the loop's length is not known, and it has other backups or loops");

  std::optional<Access> Saved = Access::of(*Element->call(), Context.SE);
  Conditions Assumed;
  const SCEVAddRecExpr *Path = pathOf(*Element, L, Assumed, Context);
  int64_t Stride = Path ? strideIn(L, Path, Context.SE) : 0;
  if (!Saved || Stride == 0 || std::abs(Stride) > Saved->Size)
    return createStringError(
        "its address does not move through one unbroken range");
  Instruction *Anchor = findAnchor(L, *Element, *Saved, Context);
  if (!Anchor)
    return createStringError(
        "the loop may skip elements, which another thread may own");
  if (isSanitized(*L.getHeader()->getParent()))
    return createStringError(
        "a sanitizer would object to reading ahead of the loop");
  if (!isWorthCopying(L))
    return createStringError("the loop is too large or too irregular to copy");

  Context.reportHoisted(*Element, "Window", "a chunk at a time");
  Context.Guarded.insert(Element->call());
  Window Result(L, *Element, Stride);
  Result.addCursor(*Path, Assumed, Context);
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (Loop::Edge Exit : SetVector<Loop::Edge>(Exits.begin(), Exits.end()))
    Result.trimOnExit(
        Exit, Context.DT.dominates(Anchor->getParent(), Exit.first), Context);
  return Result;
}

/// Computes \p S before the loop, for finish() to use. It may be a value of an
/// earlier loop, whose copies only keep those uses right that exist by then.
Value *Window::keepBefore(const SCEV *S, HoistContext &Context) const {
  Value *V = Context.expandBefore(*L, S);
  auto *I = dyn_cast<Instruction>(V);
  const Loop *Home = I ? Context.LI.getLoopFor(I->getParent()) : nullptr;
  if (!Home || Home->contains(L))
    return V;
  return IRBuilder<>(L->getLoopPreheader()->getTerminator()).CreateFreeze(V);
}

/// Uses a variable that the loop has already, if one will do, so that the
/// copies of the loop need no more registers than it did.
void Window::chooseVariable(const SCEVAddRecExpr &Path, HoistContext &Context) {
  ScalarEvolution &SE = Context.SE;
  for (PHINode &Phi : L->getHeader()->phis()) {
    bool IsIndex = Phi.getType()->isIntegerTy(64);
    if (!IsIndex && Phi.getType() != Path.getType())
      continue;
    const SCEV *Moving = SE.getSCEV(&Phi);
    int64_t Step = strideIn(*L, Moving, SE);
    if (Step == 0 || Stride % Step != 0 || (!IsIndex && Stride != Step))
      continue;
    if (IsIndex)
      Moving = SE.getMulExpr(
          Moving, SE.getConstant(Phi.getType(), Stride / Step, true));
    if (const SCEV *Rest = SE.getMinusSCEV(&Path, Moving);
        !isa<SCEVCouldNotCompute>(Rest) && Context.isKnownBefore(*L, Rest)) {
      Variable = {&Phi, Stride / Step, keepBefore(Rest, Context)};
      return;
    }
  }

  IRBuilder<> B(L->getHeader(), L->getHeader()->begin());
  Variable = {B.CreatePHI(B.getPtrTy(), 2), 1, B.getInt64(0)};
  B.SetInsertPoint(L->getLoopLatch()->getTerminator());
  Variable.Phi->addIncoming(Context.expandBefore(*L, Path.getStart()),
                            L->getLoopPreheader());
  Variable.Phi->addIncoming(B.CreatePtrAdd(Variable.Phi, B.getInt64(Stride)),
                            L->getLoopLatch());
}

/// The element's address when the variable holds \p V.
Value *Window::elementAt(IRBuilderBase &B, Value *V) const {
  if (V->getType()->isPointerTy())
    return B.CreatePtrAdd(V, Variable.Rest, "element");
  return B.CreatePtrAdd(Variable.Rest,
                        B.CreateMul(V, B.getInt64(Variable.Scale)), "element");
}

void Window::addCursor(const SCEVAddRecExpr &Path, const Conditions &Assumed,
                       HoistContext &Context) {
  ScalarEvolution &SE = Context.SE;
  chooseVariable(Path, Context);
  IRBuilder<> B(L->getHeader(), L->getHeader()->getFirstInsertionPt());
  Current = elementAt(B, Variable.Phi);

  Instruction *Entry = L->getLoopPreheader()->getTerminator();
  B.SetInsertPoint(Entry);
  if (const SCEV *Count = SE.getExitCount(L, L->getLoopLatch());
      !isa<SCEVCouldNotCompute>(Count) && Context.isKnownBefore(*L, Count) &&
      SE.getTypeSizeInBits(Count->getType()) <= 64)
    LastIteration =
        keepBefore(SE.getNoopOrZeroExtend(Count, B.getInt64Ty()), Context);

  // If the index may wrap around, every element counts as one of the first few.
  LastSingle = B.getInt64(ElementsBeforeWindow - 1);
  for (const Condition &C : Assumed) {
    Value *Left = Context.expandBefore(*L, C.Left),
          *Right = Context.expandBefore(*L, C.Right);
    LastSingle =
        B.CreateSelect(B.CreateICmp(C.Predicate, Left, Right), LastSingle,
                       B.getInt64(INT64_MAX / std::abs(Stride)));
  }

  Closed = B.CreateIntToPtr(B.getInt64(isUp() ? 0 : -1), B.getPtrTy());
  Bound = Context.createVariable(*Entry, Closed);
}

void Window::trimOnExit(Loop::Edge Exit, bool IsCurrentReached,
                        HoistContext &Context) {
  Instruction *End = SplitBlockPredecessors(Exit.second, Exit.first, ".trim",
                                            &Context.DT, &Context.LI)
                         ->getTerminator();
  IRBuilder<> B(End);
  Value *IsOpen = B.CreateICmpNE(B.CreateLoad(B.getPtrTy(), Bound), Closed);
  B.SetInsertPoint(Context.insertIf(IsOpen, End));
  B.SetCurrentDebugLocation(Element.call()->getDebugLoc());
  Value *Reached = Current;
  if (!IsCurrentReached)
    Reached = B.CreatePtrAdd(Reached, B.getInt64(-Stride));
  if (isUp())
    Reached = B.CreatePtrAdd(Reached, Element.size());
  (isUp() ? rt::TrimUp : rt::TrimDown).call(B, {Reached});
}

Value *Window::elementsBetween(IRBuilderBase &B, Value *From, Value *To) const {
  if (!isUp())
    std::swap(From, To);
  return B.CreateUDiv(bytesBetween(B, From, To), B.getInt64(std::abs(Stride)));
}

/// Ends the builder's block with a copy of the loop, which starts as the loop
/// does when it comes from \p Like, at the element \p From. After \p Further
/// more, it goes back to the loop. Returns the copy of the backup.
Instruction *Window::addCopy(IRBuilderBase &B, BasicBlock &Like, Value *From,
                             Value *Further) {
  BasicBlock *Entry = B.GetInsertBlock(), *Header = L->getHeader(),
             *Latch = L->getLoopLatch();
  Function &F = *Header->getParent();
  if (LastIteration)
    Further = B.CreateBinaryIntrinsic(
        Intrinsic::umin, Further,
        From == First
            ? LastIteration
            : B.CreateSub(LastIteration, elementsBetween(B, First, From)));
  Value *Last = B.CreatePtrAdd(From, B.CreateMul(Further, B.getInt64(Stride)));

  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Exits, Copies;
  for (BasicBlock *BB : L->blocks())
    Map[BB] = Copies.emplace_back(CloneBasicBlock(BB, Map, ".copy", &F));
  remapInstructionsInBlocks(Copies, Map);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Copies, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copies, F.getContext(), "copy");
  auto Copied = [&](Value *V) -> Value * {
    Value *Copy = Map.lookup(V);
    return Copy ? Copy : V;
  };
  L->getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned I = 0, Count = Phi.getNumIncomingValues(); I < Count; ++I)
        if (BasicBlock *Exiting = Phi.getIncomingBlock(I); L->contains(Exiting))
          Phi.addIncoming(Copied(Phi.getIncomingValue(I)),
                          cast<BasicBlock>(Copied(Exiting)));
  auto *NewHeader = cast<BasicBlock>(Copied(Header));
  auto *NewLatch = cast<BasicBlock>(Copied(Latch));
  B.CreateBr(NewHeader);

  BasicBlock *Repeat = NewLatch, *Leave;
  if (LastIteration) {
    Leave =
        NewLatch->splitBasicBlock(NewLatch->getTerminator(), "window.leave");
    Leave->getTerminator()->replaceSuccessorWith(NewHeader, Header);
    NewLatch->getTerminator()->eraseFromParent();
  } else {
    Repeat = Leave = BasicBlock::Create(F.getContext(), "window.leave", &F);
    NewLatch->getTerminator()->replaceSuccessorWith(NewHeader, Repeat);
  }
  B.SetInsertPoint(Repeat);
  B.CreateCondBr(B.CreateICmpNE(Copied(Current), Last), NewHeader,
                 LastIteration ? Leave : Header);

  for (auto [Phi, NewPhi] : zip(Header->phis(), NewHeader->phis())) {
    Value *Carried = Copied(Phi.getIncomingValueForBlock(Latch));
    NewPhi.removeIncomingValueIf([](unsigned) { return true; },
                                 /*DeletePHIIfEmpty=*/false);
    NewPhi.addIncoming(Phi.getIncomingValueForBlock(&Like), Entry);
    NewPhi.addIncoming(Carried, Repeat);
    Phi.addIncoming(Carried, Leave);
  }
  return cast<Instruction>(Copied(Element.call()));
}

/// Hides where \p V comes from. Strength reduction would otherwise give the
/// loop around this one a variable for each address in each copy.
static Value *hide(IRBuilderBase &B, Value *V) {
  if (isa<Constant>(V))
    return V;
  CallInst *Call = B.CreateCall(
      InlineAsm::get(FunctionType::get(V->getType(), V->getType(), false), "",
                     "=r,0", /*hasSideEffects=*/true),
      V);
  Call->setOnlyAccessesInaccessibleMemory();
  for (Attribute::AttrKind Kind :
       {Attribute::NoSync, Attribute::NoUnwind, Attribute::WillReturn})
    Call->addFnAttr(Kind);
  return Call;
}

void Window::startWithSingles(BasicBlock &Entry) {
  BasicBlock *Header = L->getHeader();
  IRBuilder<> B(BasicBlock::Create(Entry.getContext(), "window.singles",
                                   Entry.getParent()));
  Entry.getTerminator()->replaceSuccessorWith(Header, B.GetInsertBlock());
  Value *Initial = hide(B, Variable.Phi->getIncomingValueForBlock(&Entry));
  Variable.Phi->setIncomingValueForBlock(&Entry, Initial);
  First = elementAt(B, Initial);
  if (LastIteration)
    LastIteration = hide(B, LastIteration);
  addCopy(B, Entry, First, LastSingle);
  Header->removePredecessor(&Entry, /*KeepOneInputPHIs=*/true);
}

void Window::goOnInChunks() {
  BasicBlock *Header = L->getHeader(), *Latch = L->getLoopLatch();
  auto NewBlock = [&](const char *Name) {
    return BasicBlock::Create(Header->getContext(), Name, Header->getParent());
  };
  BasicBlock *Choose = NewBlock("window.choose"),
             *Enter = NewBlock("window.enter");
  IRBuilder<> B(Choose);
  Value *Next = B.CreatePtrAdd(Current, B.getInt64(Stride), "element.next");
  Value *Limit = B.CreateLoad(B.getPtrTy(), Bound);
  B.CreateCondBr(
      B.CreateICmp(isUp() ? CmpInst::ICMP_UGT : CmpInst::ICMP_ULT, Next, Limit),
      Header, Enter);
  B.SetInsertPoint(Enter);
  addCopy(B, *Latch, Next, elementsBetween(B, Next, Limit))->eraseFromParent();
  Latch->getTerminator()->replaceSuccessorWith(Header, Choose);
  Header->replacePhiUsesWith(Latch, Choose);

  B.SetInsertPoint(Element.call());
  const RuntimeFunction &Extend = isUp() ? rt::WindowUp : rt::WindowDown;
  B.CreateStore(Extend.call(B, {Current, Element.size()}), Bound);
  Element.erase();
}

/// A loop that starts with its test often leaves at once. With a copy of the
/// test before it, that costs nothing more than it did.
BasicBlock *Window::testBeforeEntry(BasicBlock &Preheader) {
  BasicBlock *Header = L->getHeader();
  ValueToValueMapTy Map;
  BasicBlock *Test = CloneBasicBlock(Header, Map, ".test", Header->getParent());
  for (PHINode &Phi : Header->phis()) {
    cast<Instruction>(Map[&Phi])->eraseFromParent();
    Map[&Phi] = Phi.getIncomingValueForBlock(&Preheader);
  }
  remapInstructionsInBlocks({Test}, Map);
  Preheader.getTerminator()->replaceSuccessorWith(Header, Test);
  Header->replacePhiUsesWith(&Preheader, Test);

  Instruction *Branch = Test->getTerminator();
  unsigned Stay = !L->contains(Branch->getSuccessor(0));
  Branch->setSuccessor(Stay, Header);
  Branch->setMetadata(LLVMContext::MD_prof, nullptr);
  for (PHINode &Phi : Branch->getSuccessor(1 - Stay)->phis()) {
    Value *Leaving = Phi.getIncomingValueForBlock(Header);
    Value *Copy = Map.lookup(Leaving);
    Phi.addIncoming(Copy ? Copy : Leaving, Test);
  }
  return Test;
}

void Window::finish() {
  BasicBlock *Header = L->getHeader(), *Entry = L->getLoopPredecessor();
  bool StartsWithTest =
      isa<BranchInst>(Header->getTerminator()) && L->isLoopExiting(Header) &&
      Header->size() <= MaxInstructionsInTest &&
      none_of(*Header, [](Instruction &I) { return I.mayHaveSideEffects(); });
  if (StartsWithTest)
    Entry = testBeforeEntry(*Entry);
  startWithSingles(*Entry);
  goOnInChunks();
}

} // namespace ckpt
