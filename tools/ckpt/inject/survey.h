// What a campaign learns from fault-free runs.
#ifndef CKPT_TOOLS_CKPT_INJECT_SURVEY_H
#define CKPT_TOOLS_CKPT_INJECT_SURVEY_H

#include "inject/results.h"
#include "inject/runner.h"

namespace ckpt::tool {

struct SurveyedKernel : KernelResult {
  uint64_t Id = 0;
  bool BelongsToGuard = false, IsCaptured = false;
};

class Survey {
public:
  /// Times \p Repeats plain runs, by turns on two \p Runners, and then counts
  /// the results in an instrumented run. Fails unless all agree.
  static llvm::Expected<Survey> take(const Subject &Program,
                                     llvm::MutableArrayRef<Runner> Runners,
                                     unsigned Repeats, Times Limit);

  /// Times each kernel under the guards that a plan would give it.
  llvm::Error rehearse(Runner &R, unsigned Repeats);

  /// Fills in the place of each query.
  llvm::Error locate(Runner &R, llvm::ArrayRef<inject::Query *> Queries) const;

  /// Whether the last run of \p R has written the right thing.
  llvm::Expected<bool> isRight(Runner &R) const;

  /// Warns the user, once, and keeps \p Text for the results.
  void addCaveat(const std::string &Text);

  bool isOnHost() const { return Device == "ckpt host executor"; }

  /// In the order of their first launches.
  std::vector<SurveyedKernel> Kernels;
  std::string Device;
  Ending End;     ///< Of the slowest plain run.
  Times Counting; ///< Of the instrumented run.
  std::vector<std::string> Digest;
  uint64_t Dissents = 0, Failures = 0;
  std::vector<std::string> Caveats;

private:
  explicit Survey(const Subject &Program) : Program(&Program) {}

  llvm::Error timeOnce(Runner &R, Times Limit, bool IsFirst);
  llvm::Error count(Runner &R);
  llvm::Expected<bool> rehearseOnce(Runner &R, bool IsTmr);
  SurveyedKernel &kernelOf(const inject::KernelRecord &Record);
  void estimateMissingTimes();

  const Subject *Program;
  Times CheckLimit = Unlimited;
};

} // namespace ckpt::tool

#endif
