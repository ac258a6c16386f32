// Window hoisting, for loops that may stop at any time. To back up all that
// such a loop might write could fault, and could cost far more than the loop
// does. So the backup runs a chunk ahead of the loop, never past the page that
// the loop is on, and what was not reached is dropped at the exit:
//
//                                     bound = null;
//   while (*p) {                      while (*p) {
//     backup(p, 4);                     if (p > bound) {
//     *p++ = x;               =>          if (p is among the first few)
//   }                                       backup(p, 4);
//                                         else
//                                           bound = window_up(p, 4);
//                                       }
//                                       *p++ = x;
//                                     }
//                                     if (bound) trim_up(p);
//
// Only the last record of the log can be trimmed, so the loop must add no
// other.

#include "optimize/hoist_context.h"

#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ckpt {
namespace {

/// A run this short is cheaper to log one element at a time.
constexpr int64_t ElementsBeforeWindow = 8;

class Window {
public:
  Window(Loop &L, HoistContext &Context, Backup Element, Instruction &Anchor,
         int64_t Stride)
      : L(L), Context(Context), Element(Element), Anchor(Anchor),
        IsUp(Stride > 0), Size(std::abs(Stride)),
        Position(cast<SCEVAddRecExpr>(Context.SE.getSCEV(Element.address()))) {}

  void open() {
    IRBuilder<> B(Element.call());
    Closed = B.CreateIntToPtr(B.getInt64(IsUp ? 0 : -1), B.getPtrTy());
    Bound = Context.createVariable(L, Closed);

    SmallVector<Loop::Edge> Exits;
    L.getExitEdges(Exits);
    for (auto [From, To] : SetVector<Loop::Edge>(Exits.begin(), Exits.end()))
      trimOnExit(*From, *To);
    extendInLoop();
    Context.SE.forgetLoop(&L);
  }

private:
  const SCEV *plus(const SCEV *Pointer, int64_t Bytes) const {
    return Context.SE.getAddExpr(
        Pointer, Context.SE.getConstant(APInt(64, Bytes, /*isSigned=*/true)));
  }

  Value *isBeyond(IRBuilderBase &B, Value *Address, Value *Limit) const {
    return IsUp ? B.CreateICmpUGT(Address, Limit)
                : B.CreateICmpULT(Address, Limit);
  }

  void trimOnExit(BasicBlock &From, BasicBlock &To) {
    bool IsCurrentReached = Context.DT.dominates(Anchor.getParent(), &From);
    Value *Current = Context.Expander.expandCodeFor(
        Position, nullptr, L.getHeader()->getFirstInsertionPt());

    BasicBlock *Exit =
        SplitBlockPredecessors(&To, &From, ".trim", &Context.DT, &Context.LI);
    IRBuilder<> B(Exit->getTerminator());
    Value *IsOpen = B.CreateICmpNE(B.CreateLoad(B.getPtrTy(), Bound), Closed);
    B.SetInsertPoint(Context.insertIf(IsOpen, Exit->getTerminator()));
    B.SetCurrentDebugLocation(Element.call()->getDebugLoc());
    Value *Reached = IsUp == IsCurrentReached
                         ? B.CreatePtrAdd(Current, B.getInt64(Size))
                         : Current;
    (IsUp ? rt::TrimUp : rt::TrimDown).call(B, {Reached});
  }

  void extendInLoop() {
    int64_t Lead = (ElementsBeforeWindow - 1) * (IsUp ? Size : -Size);
    Value *LastSingle =
        Context.expandBefore(L, plus(Position->getStart(), Lead));
    Value *Address = Element.address();

    IRBuilder<> B(Element.call());
    Context.guard(Element,
                  isBeyond(B, Address, B.CreateLoad(B.getPtrTy(), Bound)));
    B.SetInsertPoint(Element.call());
    Instruction *Chunk, *Single;
    DomTreeUpdater Updater(Context.DT, DomTreeUpdater::UpdateStrategy::Eager);
    SplitBlockAndInsertIfThenElse(isBeyond(B, Address, LastSingle),
                                  Element.call(), &Chunk, &Single, nullptr,
                                  &Updater, &Context.LI);
    Element.call()->moveBefore(Single->getIterator());
    B.SetInsertPoint(Chunk);
    B.CreateStore((IsUp ? rt::WindowUp : rt::WindowDown)
                      .call(B, {Address, Element.size()}),
                  Bound);
  }

  Loop &L;
  HoistContext &Context;
  Backup Element;
  /// Accesses the element in every iteration that goes on, before the backup.
  Instruction &Anchor;
  bool IsUp;
  int64_t Size;
  const SCEVAddRecExpr *Position;

  Value *Closed = nullptr;
  AllocaInst *Bound = nullptr;
};

Instruction *findAnchor(const Loop &L, Backup Element, const Access &Saved,
                        HoistContext &Context) {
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

bool isSanitized(const Function &F) {
  return any_of(
      std::array{Attribute::SanitizeAddress, Attribute::SanitizeThread,
                 Attribute::SanitizeHWAddress, Attribute::SanitizeMemory},
      [&](Attribute::AttrKind Kind) { return F.hasFnAttribute(Kind); });
}

} // namespace

StringRef openWindow(Loop &L, HoistContext &Context) {
  SmallVector<Instruction *> Users;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (rt::mayUseLog(I))
        Users.push_back(&I);
  std::optional<Backup> Element =
      Users.size() == 1 ? Backup::match(*Users.front()) : std::nullopt;
  if (!Element || !L.isInnermost())
    return "the loop's length is not known, and it has other backups or loops";

  std::optional<Access> Saved = Access::of(*Element->call(), Context.SE);
  int64_t Stride = Saved ? strideIn(L, Saved->At.Base, Context.SE) : 0;
  if (!Saved || Stride == 0 || std::abs(Stride) != Saved->Size ||
      !Context.isKnownBefore(L,
                             cast<SCEVAddRecExpr>(Saved->At.Base)->getStart()))
    return "its address does not move through one unbroken range";
  Instruction *Anchor = findAnchor(L, *Element, *Saved, Context);
  if (!Anchor)
    return "the loop may skip elements, which another thread may own";
  if (isSanitized(*L.getHeader()->getParent()))
    return "a sanitizer would object to reading ahead of the loop";
  if (any_of(L.blocks(), [](BasicBlock *BB) {
        return !isa<BranchInst, SwitchInst>(BB->getTerminator());
      }))
    return "the loop has an indirect branch";

  Context.reportHoisted(*Element, "Window", "a chunk at a time");
  Window(L, Context, *Element, *Anchor, Stride).open();
  return "";
}

} // namespace ckpt
