// The part of ckpt-hoist for loops that may stop at any time.
//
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
//     *p++ = x;          =>        bound = chunk_up(p, 4);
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

#include "regions/analysis/coverage.h"
#include "regions/optimize/placement.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

static cl::opt<unsigned> ElementsBeforeChunks(
    "ckpt-elements-before-chunks", cl::Hidden, cl::init(32),
    cl::desc("How many elements of a walk get a record each"));
static cl::opt<unsigned> MaxCopiedLoopSize(
    "ckpt-max-copied-loop", cl::Hidden, cl::init(100),
    cl::desc("The most instructions in a loop that is copied"));
static cl::opt<unsigned>
    MaxTestSize("ckpt-max-copied-test", cl::Hidden, cl::init(12),
                cl::desc("The most instructions in a loop's peeled exit test"));

namespace ckpt {
namespace {

class ChunkedLoop {
public:
  ChunkedLoop(Loop &L, Backup Element, HoistContext &Context)
      : L(&L), Element(Element), Context(Context), SE(Context.SE) {}

  /// Returns what keeps the backup from being taken in chunks, if anything.
  Obstacle analyze();
  /// Emits the state variable and the trims at the exits. The analyses stay
  /// valid.
  void prepare();
  /// Makes the copies of the loop, which must be in LCSSA form. This
  /// invalidates every analysis.
  void finish();

  Loop *L;

private:
  bool isUp() const { return Stride > 0; }
  Value *elementAt(IRBuilderBase &B, Value *V) const;
  Value *elementsBetween(IRBuilderBase &B, Value *From, Value *To) const;
  Value *keepBefore(const SCEV *S) const;
  void chooseVariable();
  void trimOnExit(Loop::Edge Exit, bool IsCurrentReached);
  BasicBlock *testBeforeEntry(BasicBlock &Preheader);
  Instruction *addCopy(IRBuilderBase &B, BasicBlock &Like, Value *From,
                       Value *Further);
  void startWithSingles(BasicBlock &Entry);
  void goOnInChunks();

  Backup Element;
  HoistContext &Context;
  ScalarEvolution &SE;

  /// The element takes these addresses, if the guards in NoWrap hold.
  const SCEVAddRecExpr *Path = nullptr;
  Guards NoWrap;
  int64_t Stride = 0;
  /// Every iteration that goes on makes this access to the element.
  Instruction *Anchor = nullptr;

  /// The element's address is Phi * Scale + Rest, for an induction variable
  /// Phi.
  struct {
    PHINode *Phi;
    int64_t Scale;
    Value *Rest;
  } Variable = {};
  /// The addresses of the first element, and of this iteration's.
  Value *First = nullptr, *Current = nullptr;
  /// The last iteration whose element gets a record of its own.
  Value *LastSingle = nullptr;
  /// The iteration in which the latch leaves the loop, if that is known.
  Value *LastIteration = nullptr;
  /// Bound holds the furthest element that is backed up, or the sentinel Closed
  /// until the first chunk is taken.
  AllocaInst *Bound = nullptr;
  Value *Closed = nullptr;
};

} // namespace

/// Returns an instruction of \p L that keeps \p S from being a recurrence, or
/// \p Default if there is none.
static const Instruction *irregularPart(const SCEV *S, const Loop &L,
                                        const Instruction *Default) {
  SCEVExprContains(S, [&](const SCEV *Part) {
    auto *Leaf = dyn_cast<SCEVUnknown>(Part);
    auto *I = Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
    if (I && L.contains(I))
      Default = I;
    return Default == I;
  });
  // A phi has no place in the source, but the value that it is given has.
  if (auto *Phi = dyn_cast<PHINode>(Default))
    for (const Value *V : Phi->incoming_values())
      if (auto *I = dyn_cast<Instruction>(V); I && L.contains(I))
        return I;
  return Default;
}

static Obstacle obstacleToCopying(Loop &L, const LoopInfo &LI) {
  Instruction *Latch = L.getLoopLatch()->getTerminator();
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  if (!L.isInnermost() || containsIrreducibleCFG<BasicBlock *>(Order, LI))
    return {Latch, "may leave early, from a loop that has an inner one"};
  size_t Size = 0;
  for (BasicBlock *BB : L.blocks()) {
    Size += BB->size();
    if (!isa<BranchInst, SwitchInst>(BB->getTerminator()) ||
        BB->hasAddressTaken())
      return {BB->getTerminator(), "cannot be copied"};
  }
  if (!L.isSafeToClone() || !isa<BranchInst>(Latch))
    return {Latch, "closes a loop that cannot be copied"};
  if (Size > MaxCopiedLoopSize)
    return {Latch, "closes a loop that is too large to copy"};
  return {};
}

Obstacle ChunkedLoop::analyze() {
  const SCEV *Address = SE.getSCEV(Element.address());
  Path = asRecurrence(Address, *L, NoWrap, SE);
  auto IsKnown = [&](const SCEV *S) { return Context.isKnownBefore(*L, S); };
  if (!Path || !IsKnown(Path->getStart()) ||
      !all_of(NoWrap, [&](const Guard &G) {
        return IsKnown(G.Left) && IsKnown(G.Right);
      }))
    return {irregularPart(Address, *L, Element.call()),
            "makes the address irregular"};
  Stride = strideIn(*L, Path, SE);
  if (Stride == 0 || std::abs(Stride) > Element.constantSize().value_or(0))
    return {Element.call(), "may leave gaps between iterations"};
  if (Element.isPartial())
    return {Element.call(), "is masked"};

  Anchor = Context.MustAccess.accessInEachIteration(Element, *L);
  if (!Anchor)
    return {Context.DT[Element.block()]->getIDom()->getBlock()->getTerminator(),
            "may skip elements, which another thread may own"};
  for (BasicBlock *BB : L->blocks())
    for (Instruction &I : make_filter_range(*BB, rt::mayUseLog))
      if (&I != Element.call())
        return {&I, "may add to the log as well"};
  if (isSanitized(Context.F))
    return {Element.call(), "is sanitized, so no chunk may read ahead of it"};
  return obstacleToCopying(*L, Context.LI);
}

/// Computes \p S before the loop, for finish() to use. A value of an earlier
/// loop gets a use here at once, because copying that loop updates only the
/// uses that already exist.
Value *ChunkedLoop::keepBefore(const SCEV *S) const {
  Value *V = Context.expandBefore(*L, S);
  auto *I = dyn_cast<Instruction>(V);
  const Loop *Home = I ? Context.LI.getLoopFor(I->getParent()) : nullptr;
  if (!Home || Home->contains(L))
    return V;
  return IRBuilder<>(L->getLoopPreheader()->getTerminator()).CreateFreeze(V);
}

/// Uses a variable that the loop has already, if one will do, so that the
/// copies of the loop need no more registers than it did.
void ChunkedLoop::chooseVariable() {
  for (PHINode &Phi : L->getHeader()->phis()) {
    bool IsIndex = Phi.getType()->isIntegerTy(64);
    if (!IsIndex && Phi.getType() != Path->getType())
      continue;
    const SCEV *Moving = SE.getSCEV(&Phi);
    int64_t Step = strideIn(*L, Moving, SE);
    if (Step == 0 || Stride % Step != 0 || (!IsIndex && Stride != Step))
      continue;
    if (IsIndex)
      Moving = SE.getMulExpr(
          Moving, SE.getConstant(Phi.getType(), Stride / Step, true));
    if (const SCEV *Rest = SE.getMinusSCEV(Path, Moving);
        !isa<SCEVCouldNotCompute>(Rest) && Context.isKnownBefore(*L, Rest)) {
      Variable = {&Phi, Stride / Step, keepBefore(Rest)};
      return;
    }
  }

  IRBuilder<> B(L->getHeader(), L->getHeader()->begin());
  Variable = {B.CreatePHI(B.getPtrTy(), 2), 1, B.getInt64(0)};
  B.SetInsertPoint(L->getLoopLatch()->getTerminator());
  Variable.Phi->addIncoming(Context.expandBefore(*L, Path->getStart()),
                            L->getLoopPreheader());
  Variable.Phi->addIncoming(B.CreatePtrAdd(Variable.Phi, B.getInt64(Stride)),
                            L->getLoopLatch());
}

/// Returns the element's address when the induction variable holds \p V.
Value *ChunkedLoop::elementAt(IRBuilderBase &B, Value *V) const {
  if (V->getType()->isPointerTy())
    return B.CreatePtrAdd(V, Variable.Rest, "element");
  return B.CreatePtrAdd(Variable.Rest,
                        B.CreateMul(V, B.getInt64(Variable.Scale)), "element");
}

void ChunkedLoop::prepare() {
  assert(Anchor && "the loop has not passed the analysis");
  Context.reportHoisted(Element, "Chunked", "a chunk at a time");
  exemptWritesOf(*L, SE, "is backed up in chunks");
  chooseVariable();
  IRBuilder<> B(L->getHeader(), L->getHeader()->getFirstInsertionPt());
  Current = elementAt(B, Variable.Phi);

  B.SetInsertPoint(L->getLoopPreheader()->getTerminator());
  if (const SCEV *Count = SE.getExitCount(L, L->getLoopLatch());
      !isa<SCEVCouldNotCompute>(Count) && Context.isKnownBefore(*L, Count) &&
      SE.getTypeSizeInBits(Count->getType()) <= 64)
    LastIteration = keepBefore(SE.getNoopOrZeroExtend(Count, B.getInt64Ty()));

  // If the index may wrap around, every element counts as one of the first few.
  LastSingle = B.getInt64(std::max(1U, ElementsBeforeChunks.getValue()) - 1);
  for (const Guard &G : NoWrap) {
    Value *Left = Context.expandBefore(*L, G.Left),
          *Right = Context.expandBefore(*L, G.Right);
    LastSingle =
        B.CreateSelect(B.CreateICmp(G.Predicate, Left, Right), LastSingle,
                       B.getInt64(INT64_MAX / std::abs(Stride)));
  }

  Closed = B.CreateIntToPtr(B.getInt64(isUp() ? 0 : -1), B.getPtrTy());
  Bound = Context.createVariable(*L, Closed);
  SmallVector<Loop::Edge> Exits;
  L->getExitEdges(Exits);
  for (Loop::Edge Exit : SetVector<Loop::Edge>(Exits.begin(), Exits.end()))
    trimOnExit(Exit, Context.DT.dominates(Anchor->getParent(), Exit.first));
}

void ChunkedLoop::trimOnExit(Loop::Edge Exit, bool IsCurrentReached) {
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

Value *ChunkedLoop::elementsBetween(IRBuilderBase &B, Value *From,
                                    Value *To) const {
  assert(Stride != 0 &&
         "the analysis accepts only a constant, non-zero stride");
  if (!isUp())
    std::swap(From, To);
  return B.CreateUDiv(bytesBetween(B, From, To), B.getInt64(std::abs(Stride)));
}

/// Ends the builder's block with a copy of the loop. The copy starts at the
/// element \p From, with the phi values that the loop gets from \p Like, and
/// branches back to the original loop after \p Further more elements. Returns
/// the copy of the backup.
Instruction *ChunkedLoop::addCopy(IRBuilderBase &B, BasicBlock &Like,
                                  Value *From, Value *Further) {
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
    Leave = NewLatch->splitBasicBlock(NewLatch->getTerminator(), "chunk.leave");
    Leave->getTerminator()->replaceSuccessorWith(NewHeader, Header);
    NewLatch->getTerminator()->eraseFromParent();
  } else {
    Repeat = Leave = BasicBlock::Create(F.getContext(), "chunk.leave", &F);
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

void ChunkedLoop::startWithSingles(BasicBlock &Entry) {
  BasicBlock *Header = L->getHeader();
  IRBuilder<> B(BasicBlock::Create(Entry.getContext(), "chunk.singles",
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

void ChunkedLoop::goOnInChunks() {
  BasicBlock *Header = L->getHeader(), *Latch = L->getLoopLatch();
  auto NewBlock = [&](const char *Name) {
    return BasicBlock::Create(Header->getContext(), Name, Header->getParent());
  };
  BasicBlock *Choose = NewBlock("chunk.choose"),
             *Enter = NewBlock("chunk.enter");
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
  const RuntimeFunction &Extend = isUp() ? rt::ChunkUp : rt::ChunkDown;
  B.CreateStore(Extend.call(B, {Current, Element.size()}), Bound);
  Element.erase();
}

/// Peels the header's exit test into a block before the loop, and returns that
/// block. A loop that starts with its test often leaves at once, and then pays
/// nothing for chunks.
BasicBlock *ChunkedLoop::testBeforeEntry(BasicBlock &Preheader) {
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

void ChunkedLoop::finish() {
  assert(Bound && "prepare() must run first");
  BasicBlock *Header = L->getHeader(), *Entry = L->getLoopPredecessor();
  bool StartsWithTest =
      isa<BranchInst>(Header->getTerminator()) && L->isLoopExiting(Header) &&
      Header->size() <= MaxTestSize &&
      none_of(*Header, [](Instruction &I) { return I.mayHaveSideEffects(); });
  if (StartsWithTest)
    Entry = testBeforeEntry(*Entry);
  startWithSingles(*Entry);
  goOnInChunks();
}

/// Returns the backups of \p L itself. If they are neighbours in one block, as
/// for a swap, they are first merged into one.
static BackupRun mergedBackupsOf(const Loop &L, HoistContext &Context) {
  BackupRun Backups = backupsIn(L.blocks());
  erase_if(Backups, [&](Backup B) {
    return Context.Conditional.contains(B.call()) ||
           Context.LI.getLoopFor(B.block()) != &L;
  });
  if (all_of(Backups, [&](Backup B) {
        return B.block() == Backups[0].block() && B.constantSize() &&
               !B.isPartial();
      }))
    if (auto Groups = AdjacentBackups::in(Backups, Context.SE);
        Groups.size() == 1)
      return {Groups[0].merge(Context.SE)};
  return Backups;
}

void backUpInChunks(ArrayRef<Loop *> Loops, HoistContext &Context) {
  SmallVector<ChunkedLoop, 2> Chunked;
  for (Loop *L : Loops)
    for (Backup B : mergedBackupsOf(*L, Context)) {
      ChunkedLoop Candidate(*L, B, Context);
      if (Obstacle Why = Candidate.analyze())
        Context.reportMissed(B, Why);
      else
        Chunked.emplace_back(Candidate).prepare();
    }

  Context.Expander.clear();
  for (ChunkedLoop &C : Chunked)
    formLCSSA(*C.L, Context.DT, &Context.LI, nullptr);
  for (ChunkedLoop &C : Chunked)
    C.finish();
  if (!Chunked.empty())
    Context.DT.recalculate(Context.F);
}

} // namespace ckpt
