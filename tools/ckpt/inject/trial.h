// One faulty run. Its seed decides its kernel, its places and its bits.
#ifndef CKPT_TOOLS_CKPT_INJECT_TRIAL_H
#define CKPT_TOOLS_CKPT_INJECT_TRIAL_H

#include "inject/fault_free_runs.h"

namespace ckpt::tool {

struct FaultKind {
  inject::Model Model;
  unsigned Count;
  /// If this is not set, the faults occur at one place in successive launches.
  bool AreIndependent;
  bool IsPermanent;
  inject::Unit Unit;
};

/// The seed of a kernel's \p Run th trial in a campaign.
uint64_t trialSeed(uint64_t CampaignSeed, const KernelResult &Kernel,
                   uint64_t Run);
bool isSeedOf(uint64_t Seed, const KernelResult &Kernel);

class Trial {
public:
  Trial(ProfiledKernel &Kernel, uint64_t Seed, const FaultKind &Kind);

  /// Runs the program with this trial's faults. The queries must have been
  /// located. If \p Log is given, each fault is described there.
  llvm::Expected<TrialResult> run(Runner &R, const FaultFreeRuns &Baseline,
                                  Times Limit,
                                  llvm::raw_ostream *Log = nullptr) const;

  ProfiledKernel *Kernel;
  uint64_t Seed;
  llvm::SmallVector<inject::Query, 1> Queries;

private:
  llvm::Expected<SharedChannel> prepare() const;

  FaultKind Kind;
  llvm::SmallVector<uint64_t, 1> Randoms;
};

} // namespace ckpt::tool

#endif
