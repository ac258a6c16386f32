#include "inject/trial.h"

#include "subcommand.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <random>

using namespace llvm;
using ckpt::inject::Fault;

namespace ckpt::tool {

/// These bits of a seed name its kernel.
constexpr uint64_t KernelBits = ~uint64_t(0) << 40;

/// Returns a name for \p Kernel that does not depend on the folder in which the
/// program was built.
static std::string identityOf(const KernelResult &Kernel) {
  return (Kernel.Symbol + " " + sys::path::filename(Kernel.File)).str();
}

uint64_t trialSeed(uint64_t CampaignSeed, const KernelResult &Kernel,
                   uint64_t Run) {
  std::string Identity = identityOf(Kernel);
  uint64_t First =
      xxh3_64bits(formatv("{0} {1}", CampaignSeed, Identity).str());
  // An odd step gives each run a seed of its own.
  return (xxh3_64bits(Identity) & KernelBits) |
         ((First + Run * 0x9e3779b97f4a7c15) & ~KernelBits);
}

bool isSeedOf(uint64_t Seed, const KernelResult &Kernel) {
  return ((Seed ^ xxh3_64bits(identityOf(Kernel))) & KernelBits) == 0;
}

Trial::Trial(ProfiledKernel &Kernel, uint64_t Seed, const FaultKind &Kind)
    : Kernel(&Kernel), Seed(Seed), Kind(Kind) {
  // The standard fixes this engine's numbers, but no distribution's.
  std::mt19937_64 Engine(Seed);
  for (unsigned Index = 0; Index < Kind.Count; ++Index) {
    if (Index == 0 || Kind.AreIndependent) {
      uint64_t Result =
          __uint128_t(Engine()) * Kernel.Results.value_or(0) >> 64;
      Queries.push_back({Kernel.Id, Result, {}});
    }
    Randoms.push_back(Engine());
  }
}

Expected<SharedChannel> Trial::prepare() const {
  Expected<SharedChannel> Channel = SharedChannel::create(inject::Task::Inject);
  if (!Channel)
    return Channel;
  (*Channel)->victim = Kernel->Id;
  (*Channel)->model = Kind.Model;
  (*Channel)->unit = Kind.Unit;
  (*Channel)->faultCount = Kind.Count;
  for (auto [Index, Random] : enumerate(Randoms)) {
    Fault &F = (*Channel)->faults[Index];
    F.random = Random;
    F.place = Queries[Kind.AreIndependent ? Index : 0].place;
    if (!Kind.AreIndependent)
      F.place.launch += Index;
  }
  return Channel;
}

/// Finds the instruction and unit of the fault in \p Channel by a run that
/// damages nothing, and has the fault stay there from the program's start.
static Expected<bool> makePermanent(SharedChannel &Channel, Runner &R,
                                    Times Limit) {
  inject::Model Model = std::exchange(Channel->model, inject::Model::Harmless);
  if (Expected<Ending> End = R.run(Channel, Limit); !End)
    return End.takeError();
  Channel->model = Model;
  Channel->isPermanent = 1;
  Channel->victimLaunches = Channel->dissents = Channel->failures = 0;
  return std::exchange(Channel->faults[0].record.hasFired, 0) != 0;
}

static Expected<Outcome> judge(const SharedChannel &Channel, const Ending &End,
                               Runner &R, const FaultFreeRuns &Baseline) {
  if (End.TimedOut)
    return Hang;
  if (Channel->failures > Baseline.Failures)
    return Detected;
  if (End.Status != Baseline.End.Status)
    return Crash;
  Expected<bool> Right = Baseline.isRight(R);
  if (!Right)
    return Right.takeError();
  if (!*Right)
    return SDC;
  return Channel->dissents > Baseline.Dissents ? Corrected : Masked;
}

static void describe(raw_ostream &Log, const Fault &F, const FaultKind &Kind) {
  const inject::FaultRecord &S = F.record;
  if (!S.hasFired) {
    Log << "A fault did not fire.\n";
    return;
  }
  Log << formatv("{0}:{1}: the {2}-bit result of {3} went from {4:x} to {5:x}",
                 textOf(S.file), S.line, S.bits, textOf(S.operation), S.before,
                 S.after);
  if (Kind.IsPermanent)
    Log << formatv(" ({0} {1}, always)\n",
                   Kind.Unit == inject::Unit::Lane ? "lane" : "multiprocessor",
                   S.unit);
  else
    Log << formatv(" (launch {0}, thread {1}, result {2})\n", F.place.launch,
                   F.place.thread, F.place.result);
}

Expected<TrialResult> Trial::run(Runner &R, const FaultFreeRuns &Baseline,
                                 Times Limit, raw_ostream *Log) const {
  TrialResult Result;
  Result.Seed = Seed;
  Expected<SharedChannel> Channel = prepare();
  if (!Channel)
    return Channel.takeError();
  if (Kind.IsPermanent) {
    Expected<bool> IsPlaced = makePermanent(*Channel, R, Limit);
    if (!IsPlaced)
      return IsPlaced.takeError();
    if (!*IsPlaced)
      return Result;
  }
  Expected<Ending> End = R.run(*Channel, Limit);
  if (!End)
    return End.takeError();

  for (const Fault &F : ArrayRef((*Channel)->faults, Kind.Count)) {
    if (Log)
      describe(*Log, F, Kind);
    if (F.record.hasFired && Result.Fired++ == 0) {
      Result.Line = {textOf(F.record.file), F.record.line};
      Result.Operation = textOf(F.record.operation);
    }
  }
  if (Log)
    *Log << "The program " << End->describe() << ".\n";
  if (!Result.Fired && (*Channel)->problem[0])
    return makeError("the program " + textOf((*Channel)->problem));
  if (Result.Fired)
    if (Error Problem =
            judge(*Channel, *End, R, Baseline).moveInto(Result.Result))
      return Problem;
  return Result;
}

} // namespace ckpt::tool
