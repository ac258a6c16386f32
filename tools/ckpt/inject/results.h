// The results of a campaign: faults.json, and its statistics.
#ifndef CKPT_TOOLS_CKPT_INJECT_RESULTS_H
#define CKPT_TOOLS_CKPT_INJECT_RESULTS_H

#include "llvm/Support/JSON.h"

#include <array>
#include <map>

namespace ckpt::tool {

/// Unfired is last, and is no part of any rate.
enum Outcome { Masked, Corrected, Detected, SDC, Crash, Hang, Unfired };
inline constexpr std::array<llvm::StringLiteral, Unfired + 1> OutcomeNames = {
    "masked", "corrected", "detected", "sdc", "crash", "hang", "unfired"};
inline constexpr std::array FiredOutcomes = {Masked, Corrected, Detected,
                                             SDC,    Crash,     Hang};

/// A proportion, and its 95% confidence interval.
struct Estimate {
  double Value = 0, Low = 0, High = 1;
};

struct Tally {
  std::array<uint64_t, Unfired + 1> Counts = {};

  /// Returns the number of runs whose fault fired.
  uint64_t runs() const;
  /// Returns the share of runs that ended in \p Which, with Wilson's score
  /// interval.
  Estimate rate(Outcome Which) const;
};

/// How many runs keep every interval within \p Margin of its middle.
uint64_t runsForMargin(double Margin);

using SourceLine = std::pair<std::string, uint64_t>;

struct TrialResult {
  uint64_t Seed = 0;
  Outcome Result = Unfired;
  /// The source line and the operation of the first fault that fired.
  SourceLine Line;
  std::string Operation;
  uint64_t Fired = 0;
};

struct KernelResult {
  std::string Name, Symbol, File;
  Tally Outcomes;
  std::map<SourceLine, Tally> Lines;
  /// These are written to the file, but not read back.
  std::vector<TrialResult> Trials;

  /// The results that the kernel computes, and its launches, in one fault-free
  /// run. Each execution under a guard counts.
  std::optional<uint64_t> Results, Executions;
  /// Its instructions, and its bytes of global memory loaded and stored, in the
  /// same run.
  std::optional<uint64_t> Instructions, GlobalBytes;
  /// The results that it would compute with no guard.
  std::optional<uint64_t> OwnResults;
  /// Why its results may differ with no fault, as words that follow "because
  /// it", and the tolerance that allows for that, if one does.
  std::string Variation;
  std::optional<double> Tolerance;
  /// The kernel's time in one run: as it was built, and under each mode of
  /// guard.
  std::optional<double> Seconds, DmrSeconds, TmrSeconds;
  bool IsTimeEstimated = false;
  /// Whether each launch has a guard, and whether a plan could give it one.
  bool IsGuarded = false, IsGuardable = true;
  /// Whether that guard uses a log, and makes a dry run.
  bool IsLogged = false, RunsDry = false;

  std::string label() const;
  void add(const TrialResult &Trial);
};

struct Results {
  std::vector<std::string> Command;
  /// The variables that change what a fault does, as NAME=value.
  std::vector<std::string> Environment;
  /// Reasons to doubt the figures, which go wherever those do.
  std::vector<std::string> Caveats;
  std::string Backend, Device, Model, Judge;
  uint64_t Seed = 0, FaultsPerRun = 1;
  bool IsPermanent = false, AreIndependent = false;
  /// If this is not set, a permanent fault is in a lane.
  bool BreaksMultiprocessor = false;
  std::vector<KernelResult> Kernels, GuardKernels;

  /// Says where the figures come from.
  std::string source() const;
  /// Whether a guard on \p Kernel would see this campaign's faults.
  bool canBeSeenIn(const KernelResult &Kernel) const {
    return !IsPermanent || Kernel.IsLogged;
  }
};

enum class Exposure { Results, Time };

/// Returns how many faults strike each kernel, for each one that would strike
/// the program with no guards. A guard's extra executions draw faults of their
/// own, so the sum may be over one. The shares are equal if the file does not
/// say.
std::vector<double> exposures(llvm::ArrayRef<KernelResult> Kernels,
                              Exposure By);

/// The SDCs for each fault that the program's own work draws.
Estimate overallSDC(llvm::ArrayRef<KernelResult> Kernels, Exposure By);

std::string formatSeed(uint64_t Seed);

llvm::json::Value toJSON(const TrialResult &Trial);
bool fromJSON(const llvm::json::Value &, TrialResult &, llvm::json::Path);
llvm::json::Value toJSON(const Results &Campaign);
llvm::Expected<Results> readResults(llvm::StringRef Path);

} // namespace ckpt::tool

#endif
