#include "inject/fault_free_runs.h"

#include "subcommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
namespace fs = std::filesystem;
using ckpt::inject::KernelRecord;
using ckpt::inject::Query;
using ckpt::inject::Task;

namespace ckpt::tool {

/// Returns the end of a program's standard error, as words to append to a
/// message.
static std::string quote(const std::string &Errors) {
  StringRef Text = StringRef(Errors).take_back(1000).trim();
  return Text.empty() ? "" : ("; it said:\n" + Text).str();
}

static std::string sourceName(StringRef Mangled, bool WithParameters) {
  // Under -fgpu-rdc, a static kernel's name has a suffix.
  std::string Symbol = Mangled.split("__intern__").first.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return Symbol;
  using Text = std::unique_ptr<char, void (*)(void *)>;
  Text Name(Demangler.getFunctionName(nullptr, nullptr), std::free);
  Text List(Demangler.getFunctionParameters(nullptr, nullptr), std::free);
  return Name.get() + std::string(WithParameters ? List.get() : "");
}

/// Gives each kernel the shortest name that tells it from the others.
static void shortenNames(MutableArrayRef<ProfiledKernel> Kernels) {
  StringMap<std::set<std::string>> Overloads;
  StringMap<unsigned> NameCounts;
  for (const ProfiledKernel &K : Kernels)
    Overloads[sourceName(K.Symbol, false)].insert(sourceName(K.Symbol, true));
  for (ProfiledKernel &K : Kernels) {
    K.Name =
        sourceName(K.Symbol, Overloads[sourceName(K.Symbol, false)].size() > 1);
    ++NameCounts[K.Name];
  }
  for (ProfiledKernel &K : Kernels)
    if (NameCounts[K.Name] == 1)
      K.File.clear();
}

static void keepLeast(std::optional<double> &Least,
                      const KernelRecord &Record) {
  Least = std::min<double>(Least.value_or(INFINITY), Record.nanoseconds * 1e-9);
}

static void noteGuard(KernelResult &Kernel, const KernelRecord &Record) {
  Kernel.IsLogged = Record.loggedLaunches == Record.launches;
  Kernel.RunsDry = Kernel.IsLogged && Record.dryLaunches;
}

using WriteTimes = std::map<std::string, fs::file_time_type>;

/// Returns when each file in the current folder was last written, leaving out
/// the journals of campaigns.
static WriteTimes writeTimes() {
  WriteTimes Files;
  std::error_code Problem, Ignored;
  for (fs::directory_iterator Entry(".", Problem), End;
       !Problem && Entry != End; Entry.increment(Problem))
    if (Entry->is_regular_file(Ignored) &&
        Entry->path().extension() != ".partial")
      Files[Entry->path().filename()] = Entry->last_write_time(Ignored);
  return Files;
}

void FaultFreeRuns::addCaveat(const std::string &Text) {
  if (is_contained(Caveats, Text))
    return;
  WithColor::warning(errs(), "ckpt") << Text << "\n";
  Caveats.push_back(Text);
}

ProfiledKernel &FaultFreeRuns::kernelOf(const KernelRecord &Record) {
  for (ProfiledKernel &Known : Kernels)
    if (Known.Id == Record.id)
      return Known;
  ProfiledKernel &Kernel = Kernels.emplace_back();
  Kernel.Id = Record.id;
  Kernel.Symbol = textOf(Record.symbol);
  Kernel.File = textOf(Record.privateTo);
  Kernel.BelongsToGuard =
      StringRef(Kernel.Symbol).starts_with(inject::GuardSymbolPrefix);
  Kernel.Variation = textOf(Record.variation);
  if (Record.tolerance > 0)
    Kernel.Tolerance = Record.tolerance;
  Kernel.IsGuardable = !Kernel.BelongsToGuard && Record.tolerance >= 0;
  return Kernel;
}

/// Runs the program with no fault. Fails unless it has the injection runtime,
/// and that did its task.
static Expected<Ending> runFaultFree(Runner &R, const SharedChannel &Channel,
                                     StringRef Name, Times Limit = Unlimited) {
  Expected<Ending> End = R.run(Channel, Limit);
  if (!End)
    return End;
  if (End->TimedOut)
    return makeError("a fault-free run passed the time limit; raise --timeout");
  if (Channel->runtimeVersion == 0)
    return makeError("'" + Name +
                     "' was not built for injection; compile and link it with "
                     "--ckpt-inject" +
                     (End->Status
                          ? ". It " + End->describe() + quote(R.standardError())
                          : ""));
  if (Channel->runtimeVersion != inject::ChannelVersion)
    return makeError("'" + Name + "' has version " +
                     Twine(Channel->runtimeVersion) +
                     " of the injection runtime, and this ckpt has version " +
                     Twine(inject::ChannelVersion) + "; build it again");
  if (Channel->problem[0])
    return makeError("'" + Name + "' " + textOf(Channel->problem));
  return End;
}

Expected<bool> FaultFreeRuns::isRight(Runner &R) const {
  if (Program->Check.empty())
    return R.digest() == Digest;
  return R.passesCheck(CheckLimit);
}

Error FaultFreeRuns::timeOnce(Runner &R, Times Limit, bool IsFirst) {
  StringRef Name = Program->Command.front();
  Expected<SharedChannel> Channel = SharedChannel::create(Task::Time);
  if (!Channel)
    return Channel.takeError();
  Expected<Ending> Ended = runFaultFree(R, *Channel, Name, Limit);
  if (!Ended)
    return Ended.takeError();
  if (Channel->kernels().empty())
    return makeError("'" + Name +
                     "' launches no kernel that was compiled with "
                     "--ckpt-inject. It " +
                     Ended->describe() + quote(R.standardError()));
  if (!WIFEXITED(Ended->Status))
    return makeError("a fault-free run " + Ended->describe() +
                     quote(R.standardError()));
  if (IsFirst) {
    End = *Ended;
    Digest = R.digest();
    if (Error Problem = R.keepAsExpected())
      return Problem;
    if (End.Status)
      WithColor::warning(errs(), "ckpt")
          << "a fault-free run " << End.describe() << "\n";
    if (Program->Outputs.empty() && Program->Check.empty() &&
        R.standardOutput().empty())
      addCaveat("the program prints nothing, so a wrong result counts as "
                "masked; print the result, or judge by --output or --check");
  }
  if (Ended->Status != End.Status)
    return makeError("two fault-free runs differ: one " + End.describe() +
                     ", and one " + Ended->describe());
  Expected<bool> Right = isRight(R);
  if (!Right)
    return Right.takeError();
  if (!*Right && !Program->Check.empty())
    return makeError("the check command rejects a fault-free run" +
                     quote(R.checkErrors()));
  if (!*Right)
    return makeError("two fault-free runs differ in their output; leave out "
                     "what varies, such as times, or judge by --output or "
                     "--check");

  End.Took = {std::max(End.Took.Wall, Ended->Took.Wall),
              std::max(End.Took.CPU, Ended->Took.CPU)};
  Dissents = std::max<uint64_t>(Dissents, (*Channel)->dissents);
  Failures = std::max<uint64_t>(Failures, (*Channel)->failures);
  for (const KernelRecord &Record : Channel->kernels()) {
    ProfiledKernel &Kernel = kernelOf(Record);
    Kernel.IsGuarded = Record.guardedLaunches == Record.launches;
    Kernel.IsCaptured = Record.capturedLaunches != 0;
    noteGuard(Kernel, Record);
    keepLeast(Kernel.Seconds, Record);
  }
  return Error::success();
}

Error FaultFreeRuns::count(Runner &R) {
  Expected<SharedChannel> Channel = SharedChannel::create(Task::Count);
  if (!Channel)
    return Channel.takeError();
  Expected<Ending> Ended = runFaultFree(R, *Channel, Program->Command.front());
  if (!Ended)
    return Ended.takeError();
  Expected<bool> Right = isRight(R);
  if (!Right)
    return Right.takeError();
  if (!*Right || Ended->Status != End.Status)
    return makeError("two fault-free runs differ, one of them instrumented; "
                     "look for a race or -ffast-math, or judge by --check. The "
                     "instrumented run " +
                     Ended->describe() + quote(R.standardError()));
  Counting = Ended->Took;
  Device = textOf((*Channel)->device);
  for (const KernelRecord &Record : Channel->kernels()) {
    ProfiledKernel &Kernel = kernelOf(Record);
    Kernel.Results = Record.results;
    Kernel.Instructions = Record.instructions;
    Kernel.GlobalBytes = Record.globalBytes;
    Kernel.OwnResults = Record.ownResults;
    Kernel.Executions = Record.launches;
  }
  return Error::success();
}

/// A graph's launches cannot be timed. They are taken to be as fast for each
/// result as the others, or, if there are none, to fill the run.
void FaultFreeRuns::estimateMissingTimes() {
  double Seconds = 0, Timed = 0, All = 0;
  for (ProfiledKernel &K : Kernels) {
    K.Results = K.Results.value_or(0);
    if (K.BelongsToGuard)
      continue;
    K.IsTimeEstimated = K.IsCaptured || !K.Seconds;
    All += K.Results.value_or(0);
    if (!K.IsTimeEstimated) {
      Seconds += K.Seconds.value_or(0);
      Timed += K.Results.value_or(0);
    }
  }
  double Pace =
      Timed > 0 ? Seconds / Timed : End.Took.Wall / std::max(All, 1.0);
  for (ProfiledKernel &K : Kernels)
    if (K.IsTimeEstimated)
      K.Seconds = Pace * K.Results.value_or(0);
}

Expected<FaultFreeRuns> FaultFreeRuns::take(const Subject &Program,
                                            MutableArrayRef<Runner> Runners,
                                            unsigned Repeats, Times Limit) {
  FaultFreeRuns Self(Program);
  auto Start = std::chrono::steady_clock::now();
  WriteTimes Before = writeTimes(), AfterFirst;
  for (unsigned Index = 0; Index < Repeats; ++Index) {
    if (Error Problem = Self.timeOnce(Runners[Index % 2], Limit, Index == 0))
      return Problem;
    if (Index == 0)
      AfterFirst = writeTimes();
  }
  // That time includes the checks.
  std::chrono::duration<double> Taken =
      std::chrono::steady_clock::now() - Start;
  Self.CheckLimit.Wall = 10 + 10 * Taken.count() / Repeats;
  if (Error Problem = Self.count(Runners.front()))
    return Problem;
  // A file that changed only once may be someone else's work.
  std::vector<std::string> Shared;
  for (const auto &[Name, Time] : writeTimes())
    if (AfterFirst[Name] != Before[Name] && AfterFirst[Name] != Time)
      Shared.push_back("'" + Name + "'");
  if (!Shared.empty())
    Self.addCaveat("the program seems to write " + join(Shared, ", ") +
                   ", which all runs share and faulty ones will damage; name "
                   "each file that it writes with --output");
  Self.estimateMissingTimes();
  shortenNames(Self.Kernels);
  return Self;
}

/// Returns whether the run gave times.
Expected<bool> FaultFreeRuns::timeGuardsOnce(Runner &R, bool IsTmr) {
  Expected<SharedChannel> Channel = SharedChannel::create(Task::Time);
  if (!Channel)
    return Channel.takeError();
  (*Channel)->timingGuard = IsTmr ? 2 : 1; // See __ckpt_inject_rehearsal.
  for (auto [Kernel, Record] : zip(Kernels, (*Channel)->kernels)) {
    Record.id = Kernel.Id;
    Record.skipsTimingGuard = !Kernel.IsGuardable;
  }
  Expected<Ending> Ended =
      R.run(*Channel, {10 + 100 * End.Took.Wall, INFINITY});
  if (!Ended)
    return Ended.takeError();

  bool AnyFailed = false;
  for (auto [Kernel, Record] : zip(Kernels, Channel->kernels()))
    if (Record.timingGuardFailed) {
      WithColor::warning(errs(), "ckpt")
          << "a guard on '" << Kernel.label()
          << "' fails or sees dissent with no fault, so no plan will choose it"
          << quote(R.standardError()) << "\n";
      Kernel.IsGuardable = false;
      Kernel.DmrSeconds = Kernel.TmrSeconds = std::nullopt;
      AnyFailed = true;
    }
  if (AnyFailed)
    return timeGuardsOnce(R, IsTmr);
  if (Ended->Status != End.Status) {
    WithColor::warning(errs(), "ckpt")
        << "with all its kernels guarded, the program " << Ended->describe()
        << ", so the cost of guards is unknown\n";
    return false;
  }
  Expected<bool> Right = isRight(R);
  if (!Right)
    return Right.takeError();
  if (!*Right)
    addCaveat("guards change the program's output with no fault, as when a "
              "kernel prints; check the output of a build with a plan");
  for (auto [Kernel, Record] : zip(Kernels, Channel->kernels())) {
    if (Record.launches)
      noteGuard(Kernel, Record);
    if (Record.guardedLaunches < Record.launches)
      Kernel.IsGuardable = false;
    if (Kernel.IsGuardable && !Kernel.IsGuarded && !Kernel.IsTimeEstimated)
      keepLeast(IsTmr ? Kernel.TmrSeconds : Kernel.DmrSeconds, Record);
  }
  return true;
}

Error FaultFreeRuns::timeGuards(Runner &R, unsigned Repeats) {
  auto IsCandidate = [](auto &K) { return K.IsGuardable && !K.IsGuarded; };
  for (unsigned Index = 0; Index < 2 * Repeats && any_of(Kernels, IsCandidate);
       ++Index) {
    Expected<bool> GaveTimes = timeGuardsOnce(R, /*IsTmr=*/Index % 2);
    if (!GaveTimes || !*GaveTimes)
      return GaveTimes.takeError();
  }
  return Error::success();
}

Error FaultFreeRuns::locate(Runner &R, ArrayRef<Query *> Queries) const {
  Expected<SharedChannel> Channel =
      SharedChannel::create(Task::Count, Queries.size());
  if (!Channel)
    return Channel.takeError();
  std::vector<Query *> Sorted = Queries;
  sort(Sorted, [](Query *A, Query *B) { return *A < *B; });
  MutableArrayRef Shared((*Channel)->queries(), Queries.size());
  // If this run has fewer results than the last, some faults never fire.
  constexpr inject::Place Nowhere = {UINT64_MAX / 2, 0, 0};
  for (auto [To, From] : zip_equal(Shared, Sorted))
    To = {From->kernel, From->index, Nowhere};
  Expected<Ending> Ended = runFaultFree(R, *Channel, Program->Command.front());
  if (!Ended)
    return Ended.takeError();
  if (Ended->Status != End.Status)
    return makeError("two fault-free runs differ: one " + End.describe() +
                     ", and one " + Ended->describe());
  for (auto [From, To] : zip_equal(Shared, Sorted))
    To->place = From.place;
  return Error::success();
}

} // namespace ckpt::tool
