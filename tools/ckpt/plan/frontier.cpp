// The frontier solves the 0-1 knapsack problem for all budgets at once, by
// Nemhauser and Ullmann's method: merge the frontier so far with itself plus
// one more kernel, and drop what is dominated.

#include "plan/frontier.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/WithColor.h"

#include <cmath>

using namespace llvm;

namespace ckpt::tool {

/// The frontier is thinned beyond this size. It can double with each kernel, if
/// their gains are nearly in proportion to their costs.
constexpr size_t MaxChoices = 1 << 18;

void Choice::add(const Choice &Other) {
  Kernels |= Other.Kernels;
  Seconds += Other.Seconds;
  Removed += Other.Removed;
}

TradeOff::TradeOff(const Results &Campaign, Exposure By, bool IsTmr)
    : Count(Campaign.Kernels.size()) {
  for (auto [Index, Kernel, Share] :
       enumerate(Campaign.Kernels, exposures(Campaign.Kernels, By))) {
    double Plain = Kernel.Seconds.value_or(1);
    Choice Alone = none();
    Alone.Kernels.set(Index);
    Alone.Removed = Share * Kernel.Outcomes.rate(SDC).Value;
    Seconds += Plain;
    Rate += Alone.Removed;
    if (Kernel.IsGuarded || !Kernel.IsGuardable ||
        !Campaign.canBeSeenIn(Kernel))
      continue;
    std::optional<double> Guarded =
        IsTmr ? Kernel.TmrSeconds : Kernel.DmrSeconds;
    IsMeasured &= Guarded.has_value();
    Alone.Seconds =
        std::max(Guarded.value_or(Plain * (IsTmr ? 3 : 2)) - Plain, 0.0);
    // Beside a sampled dry run, the real one still logs all of its stores.
    FixedSeconds.push_back(
        Kernel.RunsDry ? std::max(Alone.Seconds - Plain * (IsTmr ? 2 : 1), 0.0)
                       : 0);
    Candidates.push_back(std::move(Alone));
  }
}

double TradeOff::sdcLeft(const Choice &C) const {
  double Left = Rate - C.Removed;
  return Left < 1e-14 ? 0 : Left;
}

Choice TradeOff::withSample(double Budget, Choice Whole) const {
  constexpr double Steps = 1000;
  for (const Choice &Base : frontier())
    for (auto [Candidate, Fixed] : zip_equal(Candidates, FixedSeconds)) {
      double Left = Budget - Base.Seconds - Fixed,
             Varying = Candidate.Seconds - Fixed;
      if (Left <= 0 || Left >= Varying ||
          Base.Kernels.anyCommon(Candidate.Kernels))
        continue;
      double Fraction = std::floor(Left / Varying * Steps + 1e-6) / Steps;
      if (Fraction == 0 ||
          Base.Removed + Fraction * Candidate.Removed <= Whole.Removed)
        continue;
      Whole = Base;
      Whole.add({Candidate.Kernels, Fixed + Fraction * Varying,
                 Fraction * Candidate.Removed});
      Whole.Sampled = Candidate.Kernels.find_first();
      Whole.Fraction = Fraction;
    }
  return Whole;
}

/// Keeps each choice that removes over \p Step more than all cheaper ones.
static void dropDominated(std::vector<Choice> &Choices, double Step) {
  size_t Kept = 0;
  for (size_t Next = 1; Next < Choices.size(); ++Next)
    if (Choices[Next].Removed > Choices[Kept].Removed + Step)
      std::swap(Choices[++Kept], Choices[Next]);
  Choices.resize(Kept + 1);
}

std::vector<Choice> TradeOff::frontier() const {
  auto IsBefore = [](const Choice &A, const Choice &B) {
    return A.Seconds != B.Seconds ? A.Seconds < B.Seconds
                                  : A.Removed > B.Removed;
  };
  std::vector<Choice> Choices = {none()};
  double Lost = 0;
  for (const Choice &Candidate : Candidates) {
    std::vector<Choice> Without = std::exchange(Choices, {}), With = Without;
    for (Choice &C : With)
      C.add(Candidate);
    std::merge(Without.begin(), Without.end(), With.begin(), With.end(),
               std::back_inserter(Choices), IsBefore);
    dropDominated(Choices, 0);
    if (Choices.size() > MaxChoices) {
      // The last is what a target of no SDC needs.
      Choice Most = Choices.back();
      dropDominated(Choices, 2 * Most.Removed / MaxChoices);
      Lost += 2 * Most.Removed / MaxChoices;
      if (Choices.back().Kernels != Most.Kernels)
        Choices.push_back(std::move(Most));
    }
  }
  if (Lost > 0)
    WithColor::note(errs(), "ckpt")
        << "too many plans are nearly equal to compare them all; the best may "
           "have an SDC rate that is lower by "
        << format("%.2g", 100 * Lost) << " points\n";
  return Choices;
}

} // namespace ckpt::tool
