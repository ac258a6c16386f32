// To back up all that such a loop might write could fault, and could cost far
// more than the loop does. So the backup runs a chunk ahead of the loop, never
// past the page that the loop is on, and what was not reached is dropped at the
// exit. The rest of each chunk runs in a copy of the loop that has no backup:
//
//                                bound = null;
//   while (*p) {                 while (*p) {
//     backup(p, 4);                if (p is among the first few)
//     *p++ = x;          =>          backup(p, 4);
//   }                              else
//                                    bound = window_up(p, 4);
//                                  *p++ = x;
//                                  while (p <= bound && *p)
//                                    *p++ = x;
//                                }
//                                if (bound)
//                                  trim_up(p);
//
// If the latch counts, the bound takes the place of its test, so the copy is as
// tight as the loop was. Only the last record of the log can be trimmed, so the
// loop must add no other.

#include "optimize/window.h"

#include "optimize/merge.h"
#include "support/llvm_compat.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ckpt {

/// A run this short is cheaper to log one element at a time.
constexpr int64_t ElementsBeforeWindow = 32;
/// In a longer loop, a record for each element is lost in the rest of the work.
constexpr size_t MaxInstructions = 100;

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

/// Returns the loop's one backup. Neighbours in one block, as for a swap, are
/// merged to make it one.
static std::optional<Backup> soleBackup(const Loop &L, HoistContext &Context) {
  SmallVector<Piece> Pieces;
  const SCEV *Base = nullptr;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : make_filter_range(*BB, rt::mayUseLog)) {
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

/// The addresses that \p Element takes in \p L. A narrow index gives a
/// recurrence only if it does not wrap around, which can be tested before the
/// loop.
static const SCEVAddRecExpr *pathOf(Backup Element, const Loop &L,
                                    Window::Assumptions &Assumed,
                                    HoistContext &Context) {
  ScalarEvolution &SE = Context.SE;
  const SCEV *Address = SE.getSCEV(Element.address());
  const SCEV *Longest = SE.getSymbolicMaxBackedgeTakenCount(&L);
  auto *Path = dyn_cast<SCEVAddRecExpr>(Address);
  if (!Path && !isa<SCEVCouldNotCompute>(Longest) &&
      Context.isKnownBefore(L, Longest))
    Path = SE.convertSCEVToAddRecWithPredicates(Address, &L, Assumed);
  return Path && Context.isKnownBefore(L, Path->getStart()) ? Path : nullptr;
}

Expected<Window> Window::prepare(Loop &L, HoistContext &Context) {
  std::optional<Backup> Element =
      L.isInnermost() ? soleBackup(L, Context) : std::nullopt;
  if (!Element)
    return createStringError(
        "the loop's length is not known, and it has other backups or loops");

  std::optional<Access> Saved = Access::of(*Element->call(), Context.SE);
  Assumptions Assumed;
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
  Element->setHasSoleStore(false);
  Window Result(L, *Element, Stride);
  Result.addCursor(*Path, Assumed, Context);
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (Loop::Edge Exit : SetVector<Loop::Edge>(Exits.begin(), Exits.end()))
    Result.trimOnExit(
        Exit, Context.DT.dominates(Anchor->getParent(), Exit.first), Context);
  return Result;
}

void Window::addCursor(const SCEVAddRecExpr &Path, const Assumptions &Assumed,
                       HoistContext &Context) {
  ScalarEvolution &SE = Context.SE;
  First = Context.expandBefore(*L, Path.getStart());

  // If the index may wrap around, every element counts as one of the first few.
  Instruction *Entry = L->getLoopPreheader()->getTerminator();
  IRBuilder<> B(Entry);
  LastSingle =
      B.CreatePtrAdd(First, B.getInt64((ElementsBeforeWindow - 1) * Stride));
  Value *Furthest = B.CreateIntToPtr(B.getInt64(isUp() ? -1 : 0), B.getPtrTy());
  for (const SCEVPredicate *Assumption : Assumed)
    LastSingle = B.CreateSelect(
        Context.Expander.expandCodeForPredicate(Assumption, Entry), Furthest,
        LastSingle);

  B.SetInsertPoint(L->getHeader(), L->getHeader()->begin());
  Current = B.CreatePHI(B.getPtrTy(), 2, "element");
  B.SetInsertPoint(L->getLoopLatch()->getTerminator());
  Next = B.CreatePtrAdd(Current, B.getInt64(Stride), "element.next");
  Current->addIncoming(First, L->getLoopPreheader());
  Current->addIncoming(Next, L->getLoopLatch());

  if (const SCEV *Count = SE.getExitCount(L, L->getLoopLatch());
      !isa<SCEVCouldNotCompute>(Count) && Context.isKnownBefore(*L, Count) &&
      SE.getTypeSizeInBits(Count->getType()) <= 64)
    LastIteration =
        Context.expandBefore(*L, SE.getNoopOrZeroExtend(Count, B.getInt64Ty()));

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

Value *Window::isBeyond(IRBuilderBase &B, Value *Address, Value *Limit) const {
  return isUp() ? B.CreateICmpUGT(Address, Limit)
                : B.CreateICmpULT(Address, Limit);
}

Value *Window::elementsBetween(IRBuilderBase &B, Value *From, Value *To) const {
  if (!isUp())
    std::swap(From, To);
  return B.CreateUDiv(B.CreatePtrDiff(B.getInt8Ty(), To, From),
                      B.getInt64(std::abs(Stride)));
}

void Window::addFastLoop() {
  BasicBlock *Header = L->getHeader(), *Latch = L->getLoopLatch();
  Function &F = *Header->getParent();
  SmallVector<BasicBlock *> Exits, Copies;
  L->getUniqueExitBlocks(Exits);

  ValueToValueMapTy Map;
  for (BasicBlock *BB : L->blocks())
    Map[BB] = Copies.emplace_back(CloneBasicBlock(BB, Map, ".fast", &F));
  remapInstructionsInBlocks(Copies, Map);
  cast<Instruction>(Map[Element.call()])->eraseFromParent();
  auto Fast = [&](Value *V) -> Value * {
    Value *Copy = Map.lookup(V);
    return Copy ? Copy : V;
  };
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned I = 0, Count = Phi.getNumIncomingValues(); I < Count; ++I)
        Phi.addIncoming(Fast(Phi.getIncomingValue(I)),
                        cast<BasicBlock>(Fast(Phi.getIncomingBlock(I))));
  auto *FastHeader = cast<BasicBlock>(Fast(Header));
  auto *FastLatch = cast<BasicBlock>(Fast(Latch));
  auto NewBlock = [&](const char *Name) {
    return BasicBlock::Create(F.getContext(), Name, &F);
  };

  // The loop goes on in the copy if its next element is covered.
  BasicBlock *Choose = NewBlock("window.choose"),
             *Enter = NewBlock("window.enter");
  Latch->getTerminator()->replaceSuccessorWith(Header, Choose);
  IRBuilder<> B(Choose);
  Value *Limit = B.CreateLoad(B.getPtrTy(), Bound);
  B.CreateCondBr(isBeyond(B, Next, Limit), Header, Enter);

  B.SetInsertPoint(Enter);
  Value *Further = elementsBetween(B, Next, Limit);
  if (LastIteration)
    Further = B.CreateBinaryIntrinsic(
        Intrinsic::umin, Further,
        B.CreateSub(LastIteration, elementsBetween(B, First, Next)));
  Value *Last = B.CreatePtrAdd(Next, B.CreateMul(Further, B.getInt64(Stride)));
  B.CreateBr(FastHeader);

  // The copy goes back to the loop after the last element that is covered.
  BasicBlock *Repeat = FastLatch, *Leave;
  if (LastIteration) {
    Leave =
        FastLatch->splitBasicBlock(FastLatch->getTerminator(), "window.leave");
    Leave->getTerminator()->replaceSuccessorWith(FastHeader, Header);
    FastLatch->getTerminator()->eraseFromParent();
  } else {
    Repeat = Leave = NewBlock("window.leave");
    FastLatch->getTerminator()->replaceSuccessorWith(FastHeader, Repeat);
  }
  B.SetInsertPoint(Repeat);
  B.CreateCondBr(B.CreateICmpNE(Fast(Current), Last), FastHeader,
                 LastIteration ? Leave : Header);

  for (auto [Phi, FastPhi] : zip(Header->phis(), FastHeader->phis())) {
    unsigned Back = Phi.getBasicBlockIndex(Latch);
    Value *Carried = Phi.getIncomingValue(Back);
    Phi.setIncomingBlock(Back, Choose);
    Phi.addIncoming(Fast(Carried), Leave);
    FastPhi.setIncomingBlock(Back, Repeat);
    FastPhi.setIncomingBlock(1 - Back, Enter);
    FastPhi.setIncomingValue(1 - Back, Carried);
  }
}

void Window::openInLoop() {
  IRBuilder<> B(Element.call());
  Instruction *Chunk, *Single;
  SplitBlockAndInsertIfThenElse(
      isBeyond(B, Current, LastSingle), Element.call(), &Chunk, &Single,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  moveBefore(*Element.call(), *Single);
  B.SetInsertPoint(Chunk);
  const RuntimeFunction &Extend = isUp() ? rt::WindowUp : rt::WindowDown;
  B.CreateStore(Extend.call(B, {Current, Element.size()}), Bound);
}

void Window::finish() {
  addFastLoop();
  openInLoop();
}

} // namespace ckpt
