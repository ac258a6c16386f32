// ckpt plan: chooses the kernels to guard, from the results of a campaign.

#include "plan/frontier.h"
#include "subcommand.h"
#include "support/files.h"
#include "support/units.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

#include <cmath>

using namespace llvm;
using namespace ckpt::tool;

static Expected<ExitStatus> run();
static Subcommand Plan("plan", "Choose the kernels to guard", run);

namespace {
enum class Mode { DMR, TMR };
} // namespace

static cl::opt<std::string> Input(cl::Positional, cl::Required,
                                  cl::desc("<faults.json>"), cl::sub(Plan),
                                  cl::cat(options()));
static cl::opt<std::string> Output("o", cl::init("plan.json"),
                                   cl::value_desc("file"),
                                   cl::desc("The plan (default: plan.json)"),
                                   cl::sub(Plan), cl::cat(options()));
static cl::opt<std::string>
    Budget("budget", cl::value_desc("share or time"),
           cl::desc("Remove the most SDC for this much more time in kernels"),
           cl::sub(Plan), cl::cat(options()));
static cl::opt<bool>
    Sample("sample", cl::desc("Let --budget check a kernel only in part"),
           cl::sub(Plan), cl::cat(options()));
static cl::opt<std::string>
    Target("target", cl::value_desc("share"),
           cl::desc("Bring the SDC rate down to this, in the least time"),
           cl::sub(Plan), cl::cat(options()));
static cl::opt<unsigned>
    Worst("worst", cl::value_desc("n"),
          cl::desc("Guard the n kernels with the highest SDC rates"),
          cl::sub(Plan), cl::cat(options()));
static cl::opt<bool> All("all", cl::desc("Guard every kernel"), cl::sub(Plan),
                         cl::cat(options()));
static cl::opt<Mode> GuardMode(
    "mode", cl::desc("The guards' mode"), cl::init(Mode::DMR),
    cl::values(clEnumValN(Mode::DMR, "dmr", "Two executions (default)"),
               clEnumValN(Mode::TMR, "tmr", "Three executions")),
    cl::sub(Plan), cl::cat(options()));
static cl::opt<Exposure> ExposedBy(
    "exposure", cl::desc("What a kernel's share of all faults follows"),
    cl::init(Exposure::Results),
    cl::values(clEnumValN(Exposure::Results, "results",
                          "The results that it computes (default)"),
               clEnumValN(Exposure::Time, "time", "The time that it takes")),
    cl::sub(Plan), cl::cat(options()));

/// Allows for rounding in sums.
constexpr double Slack = 1 + 1e-9;

static raw_ostream &warning() { return WithColor::warning(errs(), "ckpt"); }

static Expected<Choice> withinBudget(const TradeOff &Options, bool HasTimes) {
  std::optional<double> Seconds = parseSeconds(Budget);
  if (Seconds && !HasTimes)
    return makeError("'" + Input + "' has no times; give --budget as a share");
  if (std::optional<double> Share = parseShare(Budget))
    Seconds = *Share * Options.Seconds;
  if (!Seconds)
    return makeError("--budget takes a share such as 30% or a time such as "
                     "5ms, not '" +
                     Budget + "'");
  std::vector<Choice> Frontier = Options.frontier();
  auto Beyond = partition_point(
      Frontier, [&](const Choice &C) { return C.Seconds <= *Seconds * Slack; });
  Choice Best = Sample ? Options.withSample(*Seconds, *std::prev(Beyond))
                       : *std::prev(Beyond);
  if (Beyond != Frontier.end() && Best.Kernels.none())
    warning() << "no guard fits the budget; the cheapest that removes SDC adds "
              << formatShare(Options.slowdown(*Beyond))
              << (Sample ? "" : ", but --sample may fit a part of one") << "\n";
  return Best;
}

static Expected<Choice> reachingTarget(const TradeOff &Options) {
  double Share = parseShare(Target).value_or(-1);
  if (Share < 0 || Share > 1)
    return makeError("--target takes a share such as 5%, not '" + Target + "'");
  std::vector<Choice> Frontier = Options.frontier();
  for (const Choice &C : Frontier)
    if (Options.sdcLeft(C) <= Share * Slack)
      return C;
  return makeError("no plan reaches " + formatShare(Share) + ": " +
                   formatShare(Options.sdcLeft(Frontier.back())) +
                   " is in kernels that are guarded already, or cannot be");
}

static Choice worstKernels(const TradeOff &Options,
                           ArrayRef<KernelResult> Kernels, size_t Count) {
  auto Rank = [&](const Choice &Alone) {
    int Index = Alone.Kernels.find_first();
    return std::pair(-Kernels[Index].Outcomes.rate(SDC).Value, Index);
  };
  std::vector<Choice> Ranked = Options.Candidates;
  sort(Ranked, [&](auto &A, auto &B) { return Rank(A) < Rank(B); });
  Choice Chosen = Options.none();
  for (const Choice &Alone : ArrayRef(Ranked).take_front(Count))
    Chosen.add(Alone);
  return Chosen;
}

static void warnOfGaps(const Results &Campaign, const TradeOff &Options) {
  for (const std::string &Caveat : Campaign.Caveats)
    warning() << "in the campaign, " << Caveat << "\n";
  if (!Campaign.Kernels.front().Seconds)
    warning() << "'" << Input
              << "' has no times, so all kernels are taken to be as long\n";
  else if (!Options.IsMeasured)
    warning() << "a guard whose time was not measured is taken to cost only "
                 "its extra executions\n";
  for (const KernelResult &Kernel : Campaign.Kernels)
    if (Kernel.IsGuarded)
      warning() << "'" << Kernel.label()
                << "' was guarded in the campaign, so the plan leaves it out\n";
    else if (!Kernel.IsGuardable && !Kernel.Variation.empty())
      warning() << "the plan leaves out '" << Kernel.label()
                << "', whose results may differ with no fault, because it "
                << Kernel.Variation << "\n";
    else if (!Kernel.IsGuardable)
      warning() << "a plan cannot guard '" << Kernel.label()
                << "'; give its launches a pragma with 'out' or 'tolerance'\n";
    else if (!Campaign.canBeSeenIn(Kernel))
      warning() << "the plan leaves out '" << Kernel.label()
                << "', whose guard would repeat its work on the broken unit\n";
    else if (Kernel.Outcomes.runs() == 0)
      warning() << "'" << Kernel.label()
                << "' has no runs, so it is taken to have no SDC\n";
}

static json::Value toPlan(const Results &Campaign, const TradeOff &Options,
                          const Choice &Chosen) {
  json::Array Kernels;
  for (unsigned Index : Chosen.Kernels.set_bits()) {
    const KernelResult &Kernel = Campaign.Kernels[Index];
    json::Object Entry{{"name", Kernel.Name},
                       {"mode", GuardMode == Mode::TMR ? "tmr" : "dmr"}};
    if (!Kernel.Symbol.empty())
      Entry["symbol"] = Kernel.Symbol;
    if (!Kernel.File.empty())
      Entry["file"] = Kernel.File;
    if (Kernel.Tolerance)
      Entry["tolerance"] = *Kernel.Tolerance;
    if (Chosen.Sampled == Index)
      Entry["sample"] = Chosen.Fraction;
    Kernels.push_back(std::move(Entry));
  }
  return json::Object{
      {"format", "ckpt-plan"},
      {"version", 1},
      {"kernels", std::move(Kernels)},
      {"predicted", json::Object{{"backend", Campaign.Backend},
                                 {"slowdown", Options.slowdown(Chosen)},
                                 {"sdc_before", Options.Rate},
                                 {"sdc_after", Options.sdcLeft(Chosen)}}}};
}

static void print(raw_ostream &Out, const Results &Campaign,
                  const TradeOff &Options, const Choice &Chosen) {
  Out << formatv("Guard {0} of {1} kernels{2}\n", Chosen.Kernels.count(),
                 Campaign.Kernels.size(), Chosen.Kernels.any() ? ":" : ".");
  for (unsigned Index : Chosen.Kernels.set_bits()) {
    const KernelResult &Kernel = Campaign.Kernels[Index];
    Out << "  " << Kernel.label();
    if (Kernel.Tolerance)
      Out << formatv(", with a tolerance of {0:e0}, because it {1}",
                     *Kernel.Tolerance, Kernel.Variation);
    if (Chosen.Sampled == Index)
      Out << ", checking " << formatShare(Chosen.Fraction) << " of its "
          << (Kernel.RunsDry ? "blocks" : "launches") << " in turn";
    Out << "\n";
  }
  if (Chosen.Sampled) {
    Out << formatv("The sample misses {0} of that kernel's transient faults. ",
                   formatShare(1 - Chosen.Fraction));
    if (Campaign.Kernels[*Chosen.Sampled].IsLogged)
      Out << formatv("It finds a broken unit\nwithin about {0} launches, but "
                     "the results of the earlier ones may be wrong.\n",
                     unsigned(std::ceil(1 / Chosen.Fraction)));
    else
      Out << "Its guard does not\nfind a broken unit.\n";
  }
  if (Campaign.IsPermanent && Chosen.Kernels.any())
    Out << "The prediction takes a guard to see every broken unit, but a few "
           "escape.\nInject into the planned build to measure how many.\n";
  Out << formatv("Predicted: {0} more time in kernels, and an SDC rate of {1} "
                 "in place of {2}.\nThe figures are from {3}.\n",
                 formatShare(Options.slowdown(Chosen)),
                 formatShare(Options.sdcLeft(Chosen)),
                 formatShare(Options.Rate), Campaign.source());
}

static Expected<ExitStatus> run() {
  if (Budget.getNumOccurrences() + Target.getNumOccurrences() +
          Worst.getNumOccurrences() + int(All) !=
      1)
    return makeError("give one of --budget, --target, --worst and --all");
  if (Sample && !Budget.getNumOccurrences())
    return makeError("--sample spends a budget; give --budget");
  if (sys::fs::equivalent(Input, Output))
    return makeError("'" + Output + "' is both the input and the output");
  Expected<Results> Campaign = readResults(Input);
  if (!Campaign)
    return Campaign.takeError();
  ArrayRef<KernelResult> Kernels = Campaign->Kernels;
  if (Kernels.empty())
    return makeError("'" + Input + "' has only the guard's own kernels");

  TradeOff Options(*Campaign, ExposedBy, GuardMode == Mode::TMR);
  warnOfGaps(*Campaign, Options);
  Expected<Choice> Chosen =
      Budget.getNumOccurrences()
          ? withinBudget(Options, Kernels.front().Seconds.has_value())
      : Target.getNumOccurrences()
          ? reachingTarget(Options)
          : worstKernels(Options, Kernels, All ? Kernels.size() : Worst);
  if (!Chosen)
    return Chosen.takeError();
  if (Error Problem = writeJson(Output, toPlan(*Campaign, Options, *Chosen)))
    return Problem;
  print(summaryStream(Output), *Campaign, Options, *Chosen);
  return Success;
}
