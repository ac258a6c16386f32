// ckpt inject: a campaign of faults in a program built with --ckpt-inject.
//
// Plain runs give the expected output and the kernels' times. An instrumented
// run counts each kernel's results, the faults are drawn from those, and a
// second such run finds the launch and thread of each. Every trial is then a
// run in which only the block with the fault is instrumented.

#include "inject/campaign.h"
#include "subcommand.h"
#include "support/files.h"
#include "support/scratch.h"
#include "support/units.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace ckpt::tool;
using ckpt::inject::Model;
using ckpt::inject::Unit;

static Expected<ExitStatus> run();
static Subcommand Inject("inject", "Inject faults into a program's kernels",
                         run);

#define OPTION(Type, Variable, Name, Help, ...)                                \
  static Type Variable(Name, cl::desc(Help), cl::sub(Inject),                  \
                       cl::cat(options()), __VA_ARGS__)
using Text = cl::opt<std::string>;
using Texts = cl::list<std::string>;
using Number = cl::opt<unsigned>;
using Flag = cl::opt<bool>;

namespace {
enum class Inclusion { No, Too, Alone };
} // namespace

OPTION(Texts, Command, cl::Positional, "-- <program> <arguments>...",
       cl::ZeroOrMore);
OPTION(Number, Runs, "runs", "Runs for each kernel", cl::value_desc("n"));
OPTION(Text, Margin, "margin",
       "Make enough runs for this margin of error (default: 5%)",
       cl::init("5%"), cl::value_desc("share"));
OPTION(cl::opt<uint64_t>, Seed, "seed", "The campaign's seed (default: 1)",
       cl::init(1), cl::value_desc("n"));
OPTION(Text, Json, "json", "The results (default: faults.json)",
       cl::init("faults.json"), cl::value_desc("file"));
OPTION(cl::opt<Model>, Damage, "model", "What a fault does to a result",
       cl::init(Model::SingleBit),
       cl::values(
           clEnumValN(Model::SingleBit, "single", "Flips a bit (default)"),
           clEnumValN(Model::DoubleBit, "double", "Flips two adjacent bits"),
           clEnumValN(Model::Random, "random", "Makes it random"),
           clEnumValN(Model::Zero, "zero", "Makes it zero")));
OPTION(Number, Faults, "faults",
       "Faults in each run, at one place in successive launches", cl::init(1),
       cl::value_desc("n"));
OPTION(Flag, Independent, "independent", "Draw each of those faults anew",
       cl::init(false));
OPTION(Flag, Permanent, "permanent",
       "Break an instruction in one unit for the whole run", cl::init(false));
OPTION(cl::opt<Unit>, Broken, "unit", "What a permanent fault is in",
       cl::init(Unit::Lane),
       cl::values(clEnumValN(Unit::Lane, "lane",
                             "One lane of every warp (default)"),
                  clEnumValN(Unit::Multiprocessor, "multiprocessor",
                             "All lanes of one multiprocessor")));
OPTION(Texts, Only, "kernel", "Inject only into this kernel (may be repeated)",
       cl::value_desc("name"));
OPTION(cl::opt<Inclusion>, GuardKernels, "guard-kernels",
       "Inject into the guard's own kernels", cl::ValueOptional,
       cl::init(Inclusion::No),
       cl::values(clEnumValN(Inclusion::Too, "", "And into the program's"),
                  clEnumValN(Inclusion::Alone, "only", "And into no others")));
OPTION(Texts, Outputs, "output",
       "Judge by this file (may be repeated; - is standard output)",
       cl::value_desc("file"));
OPTION(Text, Check, "check",
       "Judge by this shell command, which reads the standard output",
       cl::value_desc("command"));
OPTION(Text, Input, "input", "The program's standard input",
       cl::value_desc("file"));
OPTION(Number, Jobs, "jobs", "Runs at a time (default: one for each core)",
       cl::value_desc("n"));
static cl::alias JobsAlias("j", cl::aliasopt(Jobs), cl::Prefix);
OPTION(Text, Timeout, "timeout",
       "The limit of each run (default: from the fault-free runs)",
       cl::value_desc("seconds"));
OPTION(Number, Timings, "timings",
       "Fault-free runs to take the best time of (default: 3)", cl::init(3),
       cl::value_desc("n"));
OPTION(Text, Replay, "replay", "Repeat the run with this seed, and show it",
       cl::value_desc("seed"));
OPTION(Flag, Restart, "restart", "Discard an unfinished campaign",
       cl::init(false));
#undef OPTION

namespace {

/// The options, once they are checked.
struct Settings {
  Subject Program;
  FaultKind Kind;
  uint64_t RunsEach = 0, ReplaySeed = 0;
  std::optional<double> Limit;
};

} // namespace

static Expected<Settings> readOptions() {
  constexpr uint64_t MaxRuns = 10'000'000;
  Settings S = {{Command, Outputs, Check, Input},
                {Damage, Faults, Independent, Permanent, Broken},
                0,
                0,
                std::nullopt};
  if (Command.empty())
    return makeError("no program was given; put it after '--'");
  if (Runs.getNumOccurrences() && Margin.getNumOccurrences())
    return makeError("give --runs or --margin, not both");
  double Share = parseShare(Margin).value_or(0);
  if (Share < 0.0005 || Share > 0.5)
    return makeError("--margin takes a share from 0.05% to 50%, not '" +
                     Margin + "'");
  S.RunsEach = Runs.getNumOccurrences() ? Runs : runsForMargin(Share);
  if (S.RunsEach == 0 || S.RunsEach > MaxRuns)
    return makeError("--runs takes a number from 1 to " + Twine(MaxRuns));
  if (Faults == 0 || Faults > ckpt::inject::MaxFaults)
    return makeError("--faults takes a number from 1 to " +
                     Twine(ckpt::inject::MaxFaults));
  if (Permanent && Faults > 1)
    return makeError("a run has one permanent fault; leave out --faults");
  if (!Permanent && Broken.getNumOccurrences())
    return makeError("--unit is for a permanent fault; add --permanent");
  if (Timings < 2)
    return makeError("--timings must be at least 2, to compare two runs");
  if (Jobs.getNumOccurrences() && (Jobs == 0 || Jobs > 1024))
    return makeError("--jobs takes a number from 1 to 1024");
  if (Timeout.getNumOccurrences()) {
    S.Limit = parseSeconds(Timeout);
    S.Limit = S.Limit ? S.Limit : parseSeconds(Timeout + "s");
    if (S.Limit.value_or(0) == 0)
      return makeError("--timeout takes a time such as 5 or 200ms, not '" +
                       Timeout + "'");
  }
  if (Replay.getNumOccurrences() &&
      StringRef(Replay).getAsInteger(16, S.ReplaySeed))
    return makeError("--replay takes the seed of a run, from \"trials\" in the "
                     "results, not '" +
                     Replay + "'");
  if (Json.empty() || sys::fs::is_directory(Json))
    return makeError("--json takes a file, not '" + Json + "'");
  return S;
}

/// A run counts as hung once it takes this many times as long as a fault-free
/// run, and the allowances below.
constexpr double HangFactor = 10;
/// A permanent fault calls the runtime for each result of one unit, so its run
/// is allowed the time of this many instrumented runs.
constexpr double PermanentFactor = 20;
/// These are added to each limit, for the noise in starting a short program.
constexpr Times Grace = {5, 0.1};

static Times limitFor(const Settings &S, const FaultFreeRuns &Baseline) {
  if (S.Limit)
    return {*S.Limit, INFINITY};
  // Under a permanent fault each block is instrumented, and one unit is slow.
  // Otherwise each fault may cost a guard one more execution, instrumented.
  auto Ample = [&](double Times::*Clock) {
    return HangFactor * (Baseline.End.Took.*Clock) +
           (Permanent ? PermanentFactor : 1 + Faults) *
               (Baseline.Counting.*Clock);
  };
  // CPU time does not grow with the machine's load, so it can be kept tight.
  return {Grace.Wall + Ample(&Times::Wall),
          Baseline.isOnHost() ? Grace.CPU + Ample(&Times::CPU) : INFINITY};
}

static bool isCalled(const ProfiledKernel &Kernel, StringRef Name) {
  return Name == Kernel.Name || Name == Kernel.Symbol || Name == Kernel.label();
}

static Expected<std::vector<ProfiledKernel *>> choose(FaultFreeRuns &Baseline,
                                                      Inclusion OfGuard) {
  std::vector<ProfiledKernel *> Chosen;
  SmallVector<std::string> Labels;
  for (ProfiledKernel &Kernel : Baseline.Kernels) {
    auto Names = [&](StringRef Name) { return isCalled(Kernel, Name); };
    if (any_of(Only, Names) ||
        (Kernel.BelongsToGuard ? OfGuard != Inclusion::No
                               : Only.empty() && OfGuard != Inclusion::Alone))
      Chosen.push_back(&Kernel);
    Labels.push_back("'" + Kernel.label() + "'");
  }
  for (StringRef Name : Only)
    if (none_of(Chosen, [&](auto *Kernel) { return isCalled(*Kernel, Name); }))
      return makeError("the program launches no kernel '" + Name +
                       "'; it launches " + join(Labels, ", "));
  if (Chosen.empty())
    return makeError(OfGuard == Inclusion::Alone
                         ? "the program runs no guard"
                         : "the program launches no kernel of its own that was "
                           "compiled with --ckpt-inject");
  return Chosen;
}

static Error replay(const Settings &S, FaultFreeRuns &Baseline, Runner &R) {
  auto Chosen = choose(Baseline, Inclusion::Too);
  if (!Chosen)
    return Chosen.takeError();
  erase_if(*Chosen, [&](auto *K) { return !isSeedOf(S.ReplaySeed, *K); });
  if (Chosen->size() != 1)
    return makeError("the seed " + Replay +
                     (Chosen->empty() ? " belongs to no kernel of this program"
                                      : " fits several kernels; add --kernel"));
  Trial T(*Chosen->front(), S.ReplaySeed, S.Kind);
  if (Error Problem =
          Baseline.locate(R, to_vector(make_pointer_range(T.Queries))))
    return Problem;
  errs() << "Replaying a fault in '" << T.Kernel->label() << "'.\n";
  Expected<TrialResult> Result =
      T.run(R, Baseline, limitFor(S, Baseline), &errs());
  if (!Result)
    return Result.takeError();
  errs() << "Outcome: " << OutcomeNames[Result->Result] << "\n"
         << R.standardError();
  outs() << R.standardOutput();
  return Error::success();
}

/// Returns the results of a campaign with its settings filled in, and no
/// kernels yet.
static Results describe(const Settings &S, const FaultFreeRuns &Baseline) {
  constexpr const char *ModelNames[] = {"single", "double", "random", "zero"};
  Results Campaign;
  Campaign.Command = Command;
  for (const char *Name :
       {"CKPT_GPU_CHECK_INPUTS", "CKPT_GPU_GUARD", "CKPT_HOST_LAYOUT"})
    if (const char *Value = getenv(Name); Value && *Value)
      Campaign.Environment.push_back(Name + ("=" + std::string(Value)));
  Campaign.Device = Baseline.Device;
  Campaign.Backend = Baseline.isOnHost() ? "host" : "cuda";
  Campaign.Model = ModelNames[unsigned(S.Kind.Model)];
  Campaign.Judge = S.Program.judge();
  Campaign.Seed = Seed;
  Campaign.FaultsPerRun = Faults;
  Campaign.AreIndependent = Independent;
  Campaign.IsPermanent = Permanent;
  Campaign.BreaksMultiprocessor = Broken == Unit::Multiprocessor;
  return Campaign;
}

static std::string hashOfFile(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path);
  return File ? utohexstr(xxh3_64bits((*File)->getBuffer())) : "";
}

/// Returns all that the outcome of a seed depends on, so that a journal resumes
/// only the same campaign.
static json::Object fingerprint(const Settings &S, const Results &Campaign,
                                const FaultFreeRuns &Baseline,
                                const Runner &R) {
  json::Object Fields = std::move(*toJSON(Campaign).getAsObject());
  Fields.erase("caveats");
  Fields["program"] = hashOfFile(R.programPath());
  Fields["input"] = hashOfFile(Input);
  Fields["timeout"] = S.Limit;
  Fields["output"] = Check.empty() ? json::Value(Baseline.Digest) : nullptr;
  std::set<std::string> Ids;
  for (const ProfiledKernel &Kernel : Baseline.Kernels)
    Ids.insert(formatSeed(Kernel.Id));
  Fields["kernels"] = json::Array(Ids);
  return Fields;
}

static Error campaign(const Settings &S, FaultFreeRuns &Baseline,
                      MutableArrayRef<Runner> Runners, Supervisor &Watch) {
  auto Chosen = choose(Baseline, GuardKernels);
  if (!Chosen)
    return Chosen.takeError();
  Results Campaign = describe(S, Baseline);
  bool IsFile = isReplaceable(Json);
  Expected<Journal> Finished = Journal::open(
      IsFile ? Json + ".partial" : "",
      fingerprint(S, Campaign, Baseline, Runners.front()), Restart);
  if (!Finished)
    return Finished.takeError();

  std::vector<Trial> Trials;
  for (uint64_t Run = 0; Run < S.RunsEach; ++Run)
    for (ProfiledKernel *Kernel : *Chosen)
      if (Kernel->Results != 0U)
        Trials.emplace_back(*Kernel, trialSeed(Seed, *Kernel, Run), S.Kind);
  Error Problem = Baseline.timeGuards(Runners.front(), Timings);
  if (!Problem)
    Problem =
        runTrials(Trials, Runners, Baseline, limitFor(S, Baseline), *Finished);
  if (Problem && Watch.isInterrupted() && IsFile)
    return makeError(toString(std::move(Problem)) +
                     "; run the same command to resume");
  if (Problem)
    return Problem;

  for (const ProfiledKernel *Kernel : *Chosen) {
    (Kernel->BelongsToGuard ? Campaign.GuardKernels : Campaign.Kernels)
        .push_back(static_cast<const KernelResult &>(*Kernel));
    if (uint64_t Count = Kernel->Outcomes.Counts[Unfired])
      WithColor::warning(errs(), "ckpt")
          << Count << " faults in '" << Kernel->label()
          << "' never fired, and their runs are not counted; its threads' work "
             "varies from run to run\n";
  }
  Campaign.Caveats = Baseline.Caveats;
  size_t Own = count_if(Baseline.Kernels,
                        [](auto &Kernel) { return !Kernel.BelongsToGuard; });
  if (size_t Injected = Campaign.Kernels.size(); Injected && Injected < Own)
    Campaign.Caveats.push_back(
        formatv("only {0} of the program's {1} kernels got faults, and rates "
                "and times leave out the others",
                Injected, Own));
  if (Error Unwritten = writeJson(Json, toJSON(Campaign)))
    return Unwritten;
  Finished->discard();
  printSummary(summaryStream(Json), Campaign);
  return Error::success();
}

static Expected<ExitStatus> run() {
  Expected<Settings> S = readOptions();
  if (!S)
    return S.takeError();
  Supervisor Watch;
  ScratchFolder Scratch;
  if (Error Problem = Scratch.create("ckpt-inject"))
    return Problem;

  unsigned Count = hardware_concurrency(Jobs).compute_thread_count();
  std::vector<Runner> Runners;
  // Two fault-free runs use two folders, which shows if the folder matters.
  while (Runners.size() < std::max(Count, 2U)) {
    Expected<Runner> Next =
        Runner::create(S->Program, Watch, Scratch.path(), Runners.size());
    if (!Next)
      return Next.takeError();
    Runners.push_back(std::move(*Next));
  }
  if (sys::fs::equivalent(Json, Runners.front().programPath()))
    return makeError("'" + Json + "' is both the program and the results");
  Expected<FaultFreeRuns> Baseline = FaultFreeRuns::take(
      S->Program, Runners, Timings, {S->Limit.value_or(INFINITY), INFINITY});
  if (!Baseline)
    return Baseline.takeError();
  if (Error Problem =
          Replay.getNumOccurrences()
              ? replay(*S, *Baseline, Runners.front())
              : campaign(*S, *Baseline,
                         MutableArrayRef(Runners).take_front(Count), Watch))
    return Problem;
  return Success;
}
