// Range hoisting, for loops whose trip count is known on entry:
//
//                                        backup(&a[0], 4 * n);
//   for (j = 0; j < n; j++)              for (j = 0; j < n; j++)
//     if (a[j] < pivot) {                  if (a[j] < pivot) {
//       backup(&a[j], 4);           =>       if (&a[i] is outside that range)
//       backup(&a[i], 4);                      backup(&a[i], 4);
//       swap(a[i++], a[j]);                  swap(a[i++], a[j]);
//     }                                    }
//
// A backup that moves with a sweep goes away. One that is elsewhere in the same
// array most likely falls in the swept range too, and a test for that is
// cheaper than a record.

#include "optimize/hoist_context.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace ckpt {
namespace {

/// A copy of a byte costs far less than a record, but not nothing.
constexpr int64_t MaxBytesCopiedPerBackup = 128;

class RangeHoister {
public:
  RangeHoister(Loop &L, HoistContext &Context)
      : L(L), Context(Context), SE(Context.SE),
        Word(Type::getInt64Ty(L.getHeader()->getContext())),
        LastIteration(
            SE.getTruncateOrZeroExtend(SE.getBackedgeTakenCount(&L), Word)) {}

  void run() {
    for (Backup B : backupsIn(L.blocks()))
      hoistRows(B);
    SmallVector<Sweep> Sweeps = findSweeps(L, Context.DT, SE);
    // A backup is tested against one sweep only if it moves with no other.
    SmallVector<Plan> Plans;
    for (const Sweep &S : Sweeps)
      if (Context.isKnownBefore(L, S.Base->getStart()))
        Plans.push_back({S, S.Bytes, {}, {}});
    for (Backup B : backupsIn(L.blocks()))
      if (B.constantSize() && !Context.Guarded.contains(B.call()) &&
          none_of(Plans, [&](Plan &P) { return tryToCover(B, P); }))
        (void)any_of(Plans, [&](Plan &P) { return tryToFilter(B, P); });
    for (const Plan &P : Plans)
      carryOut(P);
  }

private:
  struct Plan {
    Sweep TheSweep;
    /// What to back up, in terms of the first iteration.
    Span Bytes;
    SmallVector<Backup> Covered, Filtered;
  };

  const SCEV *constant(int64_t Value) {
    return SE.getConstant(Word, Value, /*isSigned=*/true);
  }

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
        SE.getMulExpr(Size, SE.getAddExpr(LastIteration, constant(1))), B);
    Context.reportHoisted(B, "Range", "as one range");
    B.erase();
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

  bool tryToFilter(Backup B, Plan &P) {
    const Sweep &S = P.TheSweep;
    if (B.isPartial() || L.isLoopInvariant(B.address()) ||
        B.constantSize() > S.Bytes.size() ||
        std::abs(S.Stride) > MaxBytesCopiedPerBackup ||
        !isInSameObject(B.address(), S))
      return false;
    // One that marches in step with the sweep, but apart from it, stays apart.
    Address At = Address::of(B.address(), SE);
    if (At.Base != S.Base && strideIn(L, At.Base, SE) != 0)
      return false;
    P.Filtered.push_back(B);
    return true;
  }

  bool isInSameObject(Value *Pointer, const Sweep &S) {
    auto *Swept = dyn_cast<SCEVUnknown>(SE.getPointerBase(S.Base));
    if (!Swept)
      return false;
    SmallVector<const Value *, 4> Ours, Theirs;
    getUnderlyingObjects(Pointer, Ours);
    getUnderlyingObjects(Swept->getValue(), Theirs);
    return all_of(Ours,
                  [&](const Value *V) { return is_contained(Theirs, V); });
  }

  void carryOut(const Plan &P) {
    if (P.Covered.empty() && P.Filtered.empty())
      return;
    const Sweep &S = P.TheSweep;
    const SCEV *Travel =
        SE.getMulExpr(LastIteration, constant(std::abs(S.Stride)));
    const SCEV *Start =
        SE.getAddExpr(S.Base->getStart(), constant(P.Bytes.Begin));
    if (S.Stride < 0)
      Start = SE.getAddExpr(Start, SE.getNegativeSCEV(Travel));
    Backup Range = Context.backUpBefore(
        L, Start, SE.getAddExpr(Travel, constant(P.Bytes.size())),
        P.Covered.empty() ? P.Filtered.front() : P.Covered.front());

    for (Backup B : P.Covered) {
      Context.reportHoisted(B, "Range", "as one range");
      B.erase();
    }
    for (Backup B : P.Filtered) {
      Context.reportHoisted(B, "Filter",
                            "for the addresses in a range that the loop reads");
      IRBuilder<> Before(Range.call());
      Context.guardOutside(
          B, Before.CreatePtrToInt(Range.address(), Word),
          Before.CreateSub(Range.size(),
                           Before.CreateSub(B.size(), Before.getInt64(1))));
    }
  }

  Loop &L;
  HoistContext &Context;
  ScalarEvolution &SE;
  Type *Word;
  const SCEV *LastIteration;
};

} // namespace

void hoistRanges(Loop &L, HoistContext &Context) {
  RangeHoister(L, Context).run();
}

} // namespace ckpt
