// Range hoisting, for loops whose trip count is known on entry:
//
//                                        backup(&a[0], 4 * n);
//   for (j = 0; j < n; j++)              for (j = 0; j < n; j++)
//     if (a[j] < 0) {             =>       if (a[j] < 0)
//       backup(&a[j], 4);                    a[j] = 0;
//       a[j] = 0;
//     }
//
// A backup that moves with a sweep goes away.

#include "optimize/hoist_context.h"

using namespace llvm;

namespace ckpt {
namespace {

class RangeHoister {
public:
  RangeHoister(Loop &L, HoistContext &Context)
      : L(L), Context(Context), SE(Context.SE),
        LastIteration(lastIterationOf(L, SE)) {}

  void run() {
    for (Backup B : backupsIn(L.blocks()))
      hoistRows(B);
    SmallVector<Plan> Plans;
    for (const Sweep &S : findSweeps(L, Context.DT, SE))
      if (Context.isKnownBefore(L, S.Base->getStart()))
        Plans.push_back({S, S.Bytes, {}});
    for (Backup B : backupsIn(L.blocks()))
      if (B.constantSize() && !Context.Guarded.contains(B.call()))
        for (Plan &P : Plans)
          if (tryToCover(B, P))
            break;
    for (const Plan &P : Plans)
      carryOut(P);
  }

private:
  struct Plan {
    Sweep TheSweep;
    /// What to back up, in terms of the first iteration.
    Span Bytes;
    SmallVector<Backup> Covered;
  };

  /// An inner loop's range that is just as long as the outer loop's step.
  void hoistRows(Backup B) {
    auto *Row = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(B.address()));
    const SCEV *Size = SE.getSCEV(B.size());
    if (B.constantSize() || !Row || Row->getLoop() != &L ||
        Row->getStepRecurrence(SE) != Size ||
        !Context.DT.dominates(B.block(), L.getLoopLatch()) ||
        !Context.isKnownBefore(L, Row->getStart()) ||
        !Context.isKnownBefore(L, Size))
      return;
    Context.backUpBefore(
        L, Row->getStart(),
        SE.getMulExpr(Size,
                      SE.getAddExpr(LastIteration, SE.getOne(Size->getType()))),
        B);
    Context.reportHoisted(B, "Range", "as one range");
    Context.erase(B);
  }

  bool tryToCover(Backup B, Plan &P) {
    const Sweep &S = P.TheSweep;
    Address At = Address::of(B.address(), SE);
    Span Bytes = At.span(B.constantSize().value_or(0));
    if (At.Base != S.Base ||
        std::abs(S.Stride) > MaxBytesCopiedPerBackup + 4 * Bytes.size())
      return false;

    // Bytes just behind the sweep were swept by the iteration before. For the
    // first one, that takes an access before the loop: the usual shape once a
    // load has been carried from one iteration to the next.
    if (!P.Bytes.contains(Bytes)) {
      Span Behind = S.Stride > 0 ? Span{Bytes.Begin, P.Bytes.Begin}
                                 : Span{P.Bytes.End, Bytes.End};
      if (Behind.size() <= 0 || !P.Bytes.join(Behind).contains(Bytes) ||
          !isAccessedOnEntry(L, S.Base->getStart(), Behind, /*IsCarried=*/true,
                             Context.DT, SE))
        return false;
      P.Bytes = P.Bytes.join(Behind);
    }
    P.Covered.push_back(B);
    return true;
  }

  void carryOut(const Plan &P) {
    if (P.Covered.empty())
      return;
    auto [Start, Size] = P.TheSweep.over(P.Bytes, LastIteration, SE);
    Context.backUpBefore(L, Start, Size, P.Covered.front());
    for (Backup B : P.Covered) {
      Context.reportHoisted(B, "Range", "as one range");
      Context.erase(B);
    }
  }

  Loop &L;
  HoistContext &Context;
  ScalarEvolution &SE;
  const SCEV *LastIteration;
};

} // namespace

void hoistRanges(Loop &L, HoistContext &Context) {
  RangeHoister(L, Context).run();
}

} // namespace ckpt
