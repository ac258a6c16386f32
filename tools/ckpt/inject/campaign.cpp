#include "inject/campaign.h"

#include "support/units.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ckpt::tool {
namespace {

/// Shows progress as a bar on a terminal, and elsewhere as a line now and then.
class Progress {
public:
  Progress(size_t Done, size_t Total) : First(Done), Done(Done), Total(Total) {}
  Progress(const Progress &) = delete;
  ~Progress() {
    if (IsTerminal)
      errs() << ClearLine;
  }

  void advance() {
    ++Done;
    std::chrono::duration<double> Age =
        std::chrono::steady_clock::now() - Start;
    if (Age.count() < NextDrawing && Done != Total)
      return;
    NextDrawing = Age.count() + (IsTerminal ? 0.1 : 10);
    constexpr size_t Width = 30;
    uint64_t Left = Age.count() / (Done - First) * (Total - Done);
    errs() << formatv("{0}[{1,-30}] {2}/{3} runs, {4}:{5:d2} left{6}",
                      IsTerminal ? ClearLine : "",
                      std::string(Width * Done / Total, '#'), Done, Total,
                      Left / 60, Left % 60, IsTerminal ? "" : "\n")
                  .str();
  }

private:
  static constexpr const char *ClearLine = "\r\033[K";
  const bool IsTerminal = errs().is_displayed();
  const std::chrono::steady_clock::time_point Start =
      std::chrono::steady_clock::now();
  double NextDrawing = IsTerminal ? 0 : 10;
  size_t First, Done, Total;
};

} // namespace

static std::string keyOf(const Trial &T) { return formatSeed(T.Kernel->Id); }

static Error runAll(ArrayRef<Trial *> Pending, size_t Total,
                    MutableArrayRef<Runner> Runners,
                    const FaultFreeRuns &Baseline, Times Limit,
                    Journal &Finished) {
  std::mutex Mutex;
  Progress Bar(Total - Pending.size(), Total);
  std::optional<std::string> Failure;
  auto Work = [&](Runner &R) {
    std::unique_lock Lock(Mutex);
    while (!Pending.empty() && !Failure) {
      const Trial &T = *Pending.front();
      Pending = Pending.drop_front();
      Lock.unlock();
      Expected<TrialResult> Result = T.run(R, Baseline, Limit);
      Lock.lock();
      if (Error Problem =
              Result ? Finished.add(keyOf(T), *Result) : Result.takeError())
        Failure = toString(std::move(Problem));
      else
        Bar.advance();
    }
  };
  std::vector<std::thread> Threads;
  for (Runner &R : Runners)
    Threads.emplace_back(Work, std::ref(R));
  for (std::thread &Thread : Threads)
    Thread.join();
  return Failure ? createStringError(*Failure) : Error::success();
}

Error runTrials(MutableArrayRef<Trial> Trials, MutableArrayRef<Runner> Runners,
                const FaultFreeRuns &Baseline, Times Limit, Journal &Finished) {
  std::vector<Trial *> Pending;
  std::vector<inject::Query *> Queries;
  for (Trial &T : Trials)
    if (!Finished.find(keyOf(T), T.Seed)) {
      Pending.push_back(&T);
      append_range(Queries, make_pointer_range(T.Queries));
    }
  if (Pending.size() < Trials.size())
    errs() << formatv("Resuming after {0} of {1} runs.\n",
                      Trials.size() - Pending.size(), Trials.size());
  if (!Pending.empty()) {
    if (Error Problem = Baseline.locate(Runners.front(), Queries))
      return Problem;
    if (Error Problem =
            runAll(Pending, Trials.size(), Runners, Baseline, Limit, Finished))
      return Problem;
  }
  for (const Trial &T : Trials)
    T.Kernel->add(*Finished.find(keyOf(T), T.Seed));
  return Error::success();
}

static std::string describe(const Estimate &Rate) {
  return formatv("{0} ({1} to {2})", formatShare(Rate.Value),
                 formatShare(Rate.Low), formatShare(Rate.High));
}

static void printKernels(raw_ostream &Out, StringRef Title,
                         ArrayRef<KernelResult> Kernels) {
  size_t Width = Title.size();
  for (const KernelResult &Kernel : Kernels)
    Width = std::max(Width, Kernel.label().size());
  auto Cell = [](StringRef Heading, const std::string &Text) {
    size_t Room = std::max<size_t>({Heading.size(), Text.size(), 5});
    return std::string(1 + Room - Text.size(), ' ') + Text;
  };
  Out << "\n" << left_justify(Title, Width) << Cell("runs", "runs");
  for (Outcome Which : FiredOutcomes)
    Out << Cell(OutcomeNames[Which], OutcomeNames[Which].str());
  Out << "       time  SDC rate (95% interval)\n";
  for (const KernelResult &Kernel : Kernels) {
    const Tally &Outcomes = Kernel.Outcomes;
    Out << left_justify(Kernel.label(), Width)
        << Cell("runs", std::to_string(Outcomes.runs()));
    for (Outcome Which : FiredOutcomes)
      Out << Cell(OutcomeNames[Which], std::to_string(Outcomes.Counts[Which]));
    std::optional<double> Seconds = Kernel.Seconds;
    Out << formatv(" {0,10}  {1}\n", Seconds ? formatSeconds(*Seconds) : "-",
                   Outcomes.runs() ? describe(Outcomes.rate(SDC)) : "-");
  }
}

void printSummary(raw_ostream &Out, const Results &Campaign) {
  Out << "Measured on " << Campaign.source() << ".\n";
  if (!Campaign.Kernels.empty())
    printKernels(Out, "kernel", Campaign.Kernels);
  if (any_of(Campaign.Kernels, [](auto &K) { return K.Outcomes.runs() > 0; }))
    Out << "\nSDC rate of a fault in any of these: "
        << describe(overallSDC(Campaign.Kernels, Exposure::Results)) << "\n";
  if (any_of(Campaign.Kernels,
             [](auto &K) { return K.OwnResults < K.Results; }))
    Out << "That is for each fault in the program's own work, and includes the "
           "faults in the guards' extra executions.\n";
  if (!Campaign.GuardKernels.empty())
    printKernels(Out, "the guard's own kernel", Campaign.GuardKernels);
}

} // namespace ckpt::tool
