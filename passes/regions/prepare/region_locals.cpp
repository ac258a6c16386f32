#include "regions/prepare/region_locals.h"

#include "regions/frontend/markers.h"
#include "regions/prepare/without_source.h"
#include "support/diagnostics.h"
#include "support/reachability.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ckpt {

FunctionLocals::FunctionLocals(Function &F, const Locals &All,
                               const PreservedLocals &Preserved)
    : All(All), Preserved(Preserved), DT(F) {
  // Only the log can restore a variable at the landing of a longjmp.
  const bool CallsSetjmp = F.callsFunctionThatReturnsTwice();
  auto NeedsLog = [&](AllocaInst *Alloca) {
    const Local *L = CallsSetjmp ? All.find(Alloca) : nullptr;
    return L && !L->Variables.empty() && !Preserved.contains(Alloca);
  };
  for (Instruction &I : F.getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && Alloca->isStaticAlloca() && isAllocaPromotable(Alloca) &&
        !NeedsLog(Alloca))
      Scalars.insert(Alloca);
}

/// The slots that carry an exception from its landing pad to its handler must
/// outlast the rollback on the way.
static bool carriesException(const StoreInst &Store) {
  auto *Part = dyn_cast<ExtractValueInst>(Store.getValueOperand());
  return Part && isa<LandingPadInst>(Part->getAggregateOperand());
}

static bool endsLifeOf(const Instruction &I, const Local &L) {
  auto *Marker = dyn_cast<LifetimeIntrinsic>(&I);
  return Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_end &&
         is_contained(Marker->args(), L.Object);
}

RegionLocals::RegionLocals(const FunctionLocals &Function,
                           const SourceRegion &Region)
    : Function(Function), Region(Region) {
  if (std::optional<MarkerFacts> Facts = factsOf(*Region.Start))
    Start = Facts->Number;
  for (BasicBlock *BB : Region.Blocks)
    for (Instruction &I : *BB) {
      if (const Local *Born = Function.All.bornAt(I))
        Uses[Born].Births.push_back(&I);
      auto *Store = dyn_cast<StoreInst>(&I);
      for (Value *Operand : I.operands())
        if (const Local *Used = Function.All.find(getUnderlyingObject(Operand)))
          Uses[Used].IsAssigned |= Store && !carriesException(*Store);
    }
}

Age RegionLocals::ageAt(const Local &L, const CallInst &End) const {
  if (Function.Preserved.contains(L.Object))
    return Age::New;
  ArrayRef<Instruction *> Births = birthsOf(L);
  if (Start && !L.Variables.empty()) {
    std::optional<MarkerFacts> Facts = factsOf(End);
    const VariableFacts *AtStart = L.variableAt(*Start);
    const VariableFacts *AtEnd = Facts ? L.variableAt(Facts->Number) : nullptr;
    // In C, a `goto` can go back above the declaration of a live variable.
    const bool MayBeJumpedBack =
        AtEnd && Births.size() < Function.All.birthsOf(L).size();
    if (AtStart ? !AtStart->isCompleteAt(*Start) : !MayBeJumpedBack)
      return Age::New;
    // The result has taken the place of a variable that is dead by now.
    if (AtStart && AtStart->IsResult && Facts && !AtEnd)
      return Age::New;
  }

  if (Births.empty())
    // The `return` statements of a function share the place of its result.
    return L.BornAt == Local::CommonDominator && !Function.isScalar(L) &&
                   !isUsedBefore(*L.Object, *Region.Start)
               ? Age::New
               : Age::Old;
  if (!Start && L.BornAt != Local::LifetimeMarker)
    return Age::New; // checkWithoutSource refuses it where this matters.
  if (any_of(Births,
             [&](Instruction *I) { return Function.DT.dominates(I, &End); }) ||
      (L.Variables.empty() && Births.size() == Function.All.birthsOf(L).size()))
    return Age::New;
  return Age::Either;
}

bool RegionLocals::isAliveAt(const Local &L, SourceRegion::End End) const {
  // An exception's handler sees only what was in scope at the start.
  if (End.IsUnwinding)
    return Start && L.variableAt(*Start);
  if (!L.HasLifetimeMarkers)
    return true;
  if (std::optional<MarkerFacts> Facts = factsOf(*End.Marker);
      Facts && !L.Variables.empty())
    return L.variableAt(Facts->Number);
  return birthsOf(L).empty() ||
         findAfter(birthsOf(L), [&](const Instruction &I) {
           return &I == End.Marker                           ? Search::Found
                  : endsLifeOf(I, L) || !Region.contains(&I) ? Search::Stop
                                                             : Search::GoOn;
         });
}

static void reportDestroyed(CallInst &End, const SourceRegion &Region,
                            const Twine &Cure) {
  reportError(End, &End,
              "an object that was made in this region would be destroyed after "
              "a rollback has taken back what it owns; " +
                  Cure + " before the start_ckpt at " + placeOf(*Region.Start) +
                  ", or in a block that ends before this try_commit");
}

/// \p L has a destructor, which does no harm only if the program ends first.
void RegionLocals::checkDestructor(const Local &L, StringRef Name,
                                   CallInst &End) const {
  auto LeavesScope = [&](const Instruction &I) {
    if (L.HasLifetimeMarkers)
      return endsLifeOf(I, L);
    return isa<ReturnInst, ResumeInst>(I) ||
           (isa<CallBase>(I) && is_contained(I.operand_values(), L.Object));
  };
  if (findAfter(&End, [&](const Instruction &I) {
        return LeavesScope(I) ? Search::Found : Search::GoOn;
      }))
    reportDestroyed(End, Region, "declare '" + Name + "'");
}

RollbackPlan RegionLocals::plan(SourceRegion::End End) const {
  RollbackPlan Plan;
  CallInst &Marker = *End.Marker;
  if (constantVerdict(Marker) == true)
    return Plan;

  std::optional<MarkerFacts> Facts =
      Start && !End.IsUnwinding ? factsOf(Marker) : std::nullopt;
  if (Facts && Facts->isMadeSince(*Start, Facts->Temporary))
    reportDestroyed(Marker, Region, "make the temporary");
  Plan.IsInInitializer = Facts && Facts->isMadeSince(*Start, Facts->Part);

  for (const auto &[L, Use] : Uses) {
    const Age When = ageAt(*L, Marker);
    if (Function.isScalar(*L)) {
      if (Use.IsAssigned && When != Age::New)
        Plan.Restored.push_back({L, When == Age::Either});
    } else if (When != Age::Old && isAliveAt(*L, End)) {
      // An array of variable length is in scope only where its alloca has run.
      if (auto *Alloca = dyn_cast<AllocaInst>(L->Object);
          !Alloca || Function.DT.dominates(Alloca, &Marker))
        Plan.Kept.push_back({L, When == Age::Either});
    }
    if (When == Age::Old || !Start)
      continue;
    const unsigned Here = Facts ? Facts->Number : *Start;
    const VariableFacts *Variable = L->variableAt(Here);
    if (Variable && Variable->IsDestroyed && Variable->isCompleteAt(Here))
      checkDestructor(*L, Variable->Name, Marker);
  }

  if (!Start && !End.IsUnwinding) {
    SmallVector<const Local *> Made;
    for (const auto &[L, Use] : Uses)
      if (!Use.Births.empty() && !Function.Preserved.contains(L->Object))
        Made.push_back(L);
    checkWithoutSource(Function, Region, Marker, Made, Plan);
  }
  return Plan;
}

SmallVector<const Value *> RegionLocals::neverRestored() const {
  SmallVector<const Value *> Objects;
  for (const Local *L : make_first_range(Uses))
    if (all_of(Region.Ends, [&](SourceRegion::End End) {
          return ageAt(*L, *End.Marker) == Age::New;
        }))
      Objects.push_back(L->Object);
  return Objects;
}

} // namespace ckpt
