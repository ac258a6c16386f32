#include "inject/results.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace llvm;

namespace ckpt::tool {

/// 95% of a normal distribution lies within this many standard deviations.
constexpr double Z = 1.959964;

uint64_t Tally::runs() const {
  return std::accumulate(Counts.begin(), Counts.begin() + Unfired, uint64_t(0));
}

Estimate Tally::rate(Outcome Which) const {
  double Runs = runs(), Hits = Counts[Which];
  if (Runs == 0)
    return {};
  double Middle = (Hits + Z * Z / 2) / (Runs + Z * Z);
  double Half =
      Z * std::sqrt(Hits * (Runs - Hits) / Runs + Z * Z / 4) / (Runs + Z * Z);
  return {Hits / Runs, Hits == 0 ? 0 : Middle - Half,
          Hits == Runs ? 1 : Middle + Half};
}

uint64_t runsForMargin(double Margin) {
  // An interval is widest for a rate of one half.
  return std::ceil(Z * Z / (4 * Margin * Margin));
}

std::string KernelResult::label() const {
  return File.empty() ? Name : Name + " in " + File;
}

void KernelResult::add(const TrialResult &Trial) {
  ++Outcomes.Counts[Trial.Result];
  if (Trial.Result != Unfired)
    ++Lines[Trial.Line].Counts[Trial.Result];
  Trials.push_back(Trial);
}

std::string Results::source() const {
  if (Backend == "host")
    return "the host executor: a CPU, not a GPU";
  if (Backend == "cuda")
    return Device.empty() ? "a GPU" : "a GPU: " + Device;
  return "a back end that the results do not name";
}

std::vector<double> exposures(ArrayRef<KernelResult> Kernels, Exposure By) {
  bool HasResults = all_of(Kernels, [](auto &K) { return bool(K.Results); });
  std::vector<double> Shares;
  double Total = 0;
  for (const KernelResult &K : Kernels) {
    Shares.push_back(By == Exposure::Results && HasResults
                         ? double(K.Results.value_or(0))
                         : K.Seconds.value_or(0));
    uint64_t All = K.Results.value_or(0);
    Total +=
        Shares.back() * (All ? double(K.OwnResults.value_or(All)) / All : 1);
  }
  for (double &Share : Shares)
    Share = Total > 0 ? Share / Total : 1.0 / Shares.size();
  return Shares;
}

// The kernels are sampled independently, so their errors add in squares.
Estimate overallSDC(ArrayRef<KernelResult> Kernels, Exposure By) {
  double Sum = 0, Below = 0, Above = 0;
  for (auto [Kernel, Share] : zip_equal(Kernels, exposures(Kernels, By))) {
    Estimate Rate = Kernel.Outcomes.rate(SDC);
    Sum += Share * Rate.Value;
    Below = std::hypot(Below, Share * (Rate.Value - Rate.Low));
    Above = std::hypot(Above, Share * (Rate.High - Rate.Value));
  }
  return {Sum, std::max(Sum - Below, 0.0), std::min(Sum + Above, 1.0)};
}

std::string formatSeed(uint64_t Seed) { return formatv("{0:x-16}", Seed); }

} // namespace ckpt::tool
