// ckpt-hoist takes backups out of loops, from the innermost loop outwards:
//
//  - A backup of the same bytes in every iteration moves before the loop. If
//    the loop may not touch those bytes, it stays, but runs only once.
//  - So does a backup of the bytes that the iteration before has backed up, as
//    for a walk that swaps each node with the next.
//  - Backups that move through memory become one range (hoist_ranges.cpp), or a
//    window if the loop may stop early (window.cpp).
//  - Scattered backups are skipped inside a range that is covered
//    (foresee.cpp, hoist_filters.cpp).
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-hoist

#include "optimize/window.h"
#include "passes.h"
#include "support/llvm_compat.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ckpt {
namespace {

class Hoister {
public:
  Hoister(Function &F, FunctionAnalysisManager &FAM)
      : F(F), FAM(FAM), AC(FAM.getResult<AssumptionAnalysis>(F)),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(F)),
        Context{FAM.getResult<DominatorTreeAnalysis>(F),
                FAM.getResult<LoopAnalysis>(F), SE,
                FAM.getResult<OptimizationRemarkEmitterAnalysis>(F),
                makeExpander(SE)} {}

  void run() {
    // Other writes may come to rely on any backup.
    for (Backup B : backupsIn(make_pointer_range(F)))
      B.setHasSoleStore(false);
    for (Loop *L : to_vector(Context.LI))
      if (!backupsIn(L->blocks()).empty())
        simplifyLoop(L, &Context.DT, &Context.LI, &SE, &AC, nullptr,
                     /*PreserveLCSSA=*/false);

    if (!F.hasFnAttribute(ForeseenAttribute))
      foresee(F, FAM);
    findForeseenRanges(F, Context);

    auto Loops = Context.LI.getLoopsInPreorder();
    for (Loop *L : reverse(Loops))
      if (!backupsIn(L->blocks()).empty())
        Obstacles[L] = hoistFrom(*L);
    filterByForeseenRanges(F, Context);
    filterByEarlierRanges(F, Context);
    for (Backup B : backupsIn(make_pointer_range(F)))
      if (Loop *L = Context.LI.getLoopFor(B.block());
          WithinRegion.contains(L) && !Context.Guarded.contains(B.call()) &&
          !runOnce(B, *L))
        reportMissed(B, *L);

    Context.Expander.clear();
    for (const Window &W : Windows)
      formLCSSA(W.loop(), Context.DT, &Context.LI, nullptr);
    for (Window &W : Windows)
      W.finish();
    if (!Windows.empty())
      Context.DT.recalculate(F);
    PromoteMemToReg(Context.Variables, Context.DT);
  }

private:
  /// Returns why the backups that are left have stayed.
  std::string hoistFrom(Loop &L) {
    if (!staysInRegion(L))
      return "";
    WithinRegion.insert(&L);
    if (!L.isLoopSimplifyForm())
      return "the loop has an indirect branch";
    if (!all_of(L.blocks(),
                [](BasicBlock *BB) { return all_of(*BB, canBackUpBefore); }))
      return "the loop has a call that may not return, or an atomic or "
             "volatile access";

    hoistRepeats(L);
    if (const SCEV *Last = lastIterationOf(L, SE);
        !Last || !Context.isKnownBefore(L, Last))
      return addWindow(L);
    hoistRanges(L, Context);
    // A window can also serve for an index that may wrap around.
    addWindow(L);
    return "it is not in an unbroken range that the loop is sure to touch";
  }

  std::string addWindow(Loop &L) {
    if (any_of(backupsIn(L.blocks()),
               [&](Backup B) { return Context.LikelyIn.contains(B.call()); }))
      return "";
    Expected<Window> New = Window::prepare(L, Context);
    if (!New)
      return toString(New.takeError());
    Windows.push_back(*New);
    return "";
  }

  bool isInvariant(Backup B, const Loop &L) {
    return !B.isPartial() &&
           Context.isKnownBefore(L, SE.getSCEV(B.address())) &&
           Context.isKnownBefore(L, SE.getSCEV(B.size()));
  }

  /// Addresses and constant sizes.
  using Places = DenseSet<std::pair<const SCEV *, const Value *>>;

  Places backedUpEachTime(const Loop &L) {
    Places Found;
    for (Backup B : backupsIn(L.blocks()))
      if (!B.isPartial() && B.constantSize() &&
          Context.DT.dominates(B.block(), L.getLoopLatch()))
        Found.insert({SE.getSCEV(B.address()), B.size()});
    return Found;
  }

  /// Whether \p S changes in \p L only through what comingFrom() replaces.
  static bool dependsOnlyOnPhis(const SCEV *S, const Loop &L) {
    return !SCEVExprContains(S, [&](const SCEV *Part) {
      if (auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part))
        return L.contains(Recurrence->getLoop());
      auto *Leaf = dyn_cast<SCEVUnknown>(Part);
      auto *I = Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
      return I && L.contains(I) &&
             !(isa<PHINode>(I) && I->getParent() == L.getHeader());
    });
  }

  /// If each iteration covers the bytes of the next one's \p B, returns its
  /// address in the first.
  const SCEV *firstIfCarried(Backup B, const Loop &L, const Places &Covered) {
    const SCEV *At = SE.getSCEV(B.address());
    if (B.isPartial() || !dependsOnlyOnPhis(At, L) ||
        !Covered.contains({comingFrom(L.getLoopLatch(), L, At, SE), B.size()}))
      return nullptr;
    const SCEV *First = comingFrom(L.getLoopPreheader(), L, At, SE);
    return Context.isKnownBefore(L, First) ? First : nullptr;
  }

  /// Hoists the backups that only the first iteration needs.
  void hoistRepeats(Loop &L) {
    SmallVector<BasicBlock *> Ends = {L.getLoopLatch()};
    L.getExitingBlocks(Ends);
    auto AlwaysRuns = [&](BasicBlock *BB) {
      return all_of(
          Ends, [&](BasicBlock *End) { return Context.DT.dominates(BB, End); });
    };
    DenseMap<const SCEV *, SmallVector<Span, 1>> Touched;
    for (BasicBlock *BB : make_filter_range(L.blocks(), AlwaysRuns))
      for (Instruction &I : *BB)
        if (std::optional<Access> A = Access::of(I, SE))
          Touched[A->At.Base].push_back(A->span());
    auto IsAlwaysTouched = [&](Backup B) {
      std::optional<Access> A = Access::of(*B.call(), SE);
      return A && (any_of(Touched[A->At.Base],
                          [&](Span S) { return S.contains(A->span()); }) ||
                   isAccessedOnEntry(L, A->At.Base, A->span(),
                                     /*IsCarried=*/false, Context.DT, SE));
    };

    Places Covered = backedUpEachTime(L);
    for (Backup B : backupsIn(L.blocks())) {
      if (Context.Guarded.contains(B.call()) ||
          !(AlwaysRuns(B.block()) || IsAlwaysTouched(B)))
        continue;
      bool IsInvariant = isInvariant(B, L);
      const SCEV *First =
          IsInvariant ? SE.getSCEV(B.address()) : firstIfCarried(B, L, Covered);
      if (!First)
        continue;
      Context.backUpBefore(L, First, SE.getSCEV(B.size()), B)
          .setIsWritten(B.isWritten() && AlwaysRuns(B.block()));
      if (IsInvariant)
        Context.reportHoisted(B, "Invariant",
                              "because its address is invariant");
      else
        Context.reportHoisted(B, "Carried",
                              "because each iteration covers the next");
      Context.erase(B);
    }
  }

  bool runOnce(Backup B, Loop &Innermost) {
    Loop *Outermost = nullptr;
    for (Loop *L = &Innermost; WithinRegion.contains(L) &&
                               L->getLoopPreheader() && isInvariant(B, *L);
         L = L->getParentLoop())
      Outermost = L;
    if (!Outermost)
      return false;

    Context.reportHoisted(B, "Once", "after the first time that it runs");
    IRBuilder<> Builder(B.call());
    AllocaInst *IsDue = Context.createVariable(
        *Outermost->getLoopPreheader()->getTerminator(), Builder.getTrue());
    Context.guard(B, Builder.CreateLoad(Builder.getInt1Ty(), IsDue));
    Builder.SetInsertPoint(B.call());
    Builder.CreateStore(Builder.getFalse(), IsDue);
    return true;
  }

  void reportMissed(Backup B, const Loop &L) {
    Context.ORE.emit([&] {
      return OptimizationRemarkMissed(HoistContext::PassName, "NotHoisted",
                                      B.call())
             << "backup not hoisted: "
             << ore::NV("Reason", Obstacles.lookup(&L));
    });
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  AssumptionCache &AC;
  ScalarEvolution &SE;
  HoistContext Context;
  SmallPtrSet<const Loop *, 8> WithinRegion;
  DenseMap<const Loop *, std::string> Obstacles;
  SmallVector<Window, 2> Windows;
};

} // namespace

PreservedAnalyses HoistPass::run(Function &F, FunctionAnalysisManager &FAM) {
  bool HasWork =
      isInstrumented(F) && any_of(FAM.getResult<LoopAnalysis>(F), [](Loop *L) {
        return !backupsIn(L->blocks()).empty();
      });
  if (!HasWork && !F.hasFnAttribute(ForeseenAttribute))
    return PreservedAnalyses::all();
  if (HasWork)
    Hoister(F, FAM).run();

  F.removeFnAttr(ForeseenAttribute);
  SmallVector<Foreseen> Notes;
  for (Instruction &I : instructions(F))
    if (std::optional<Foreseen> Note = Foreseen::match(I))
      Notes.push_back(*Note);
  for (Foreseen Note : Notes)
    Note.erase();
  return PreservedAnalyses::none();
}

} // namespace ckpt
