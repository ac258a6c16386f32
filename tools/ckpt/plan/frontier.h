// What guarding each set of kernels costs, and how much SDC it removes.
#ifndef CKPT_TOOLS_CKPT_PLAN_FRONTIER_H
#define CKPT_TOOLS_CKPT_PLAN_FRONTIER_H

#include "inject/results.h"

#include "llvm/ADT/SmallBitVector.h"

namespace ckpt::tool {

/// A set of kernels to guard.
struct Choice {
  llvm::SmallBitVector Kernels;
  /// The time that the guards add to a run.
  double Seconds = 0;
  /// How much the guards lower the chance that a fault ends in SDC.
  double Removed = 0;
  /// One of the kernels may be checked only in part.
  std::optional<unsigned> Sampled = std::nullopt;
  double Fraction = 1;

  void add(const Choice &Other);
};

class TradeOff {
public:
  /// Kernels with no times are taken to be equally long.
  TradeOff(const Results &Campaign, Exposure By, bool IsTmr);

  Choice none() const { return {llvm::SmallBitVector(Count)}; }
  double slowdown(const Choice &C) const {
    return Seconds > 0 ? C.Seconds / Seconds : 0;
  }
  double sdcLeft(const Choice &C) const;

  /// The choices that no other beats in both time and SDC, cheapest first. The
  /// best for any budget or target is among them.
  std::vector<Choice> frontier() const;

  /// Returns the best choice within \p Budget that samples one kernel, if that
  /// beats \p Whole.
  Choice withSample(double Budget, Choice Whole) const;

  /// The time in kernels, and the SDC rate, of the program with no plan.
  double Seconds = 0, Rate = 0;
  /// Each kernel that a plan can guard, alone.
  std::vector<Choice> Candidates;
  /// Whether the cost of each candidate was measured.
  bool IsMeasured = true;

private:
  size_t Count;
  /// For each candidate, the time that its guard adds however little it checks.
  std::vector<double> FixedSeconds;
};

} // namespace ckpt::tool

#endif
