// faults.json. Only a kernel's name and its counts are required.

#include "inject/results.h"

#include "subcommand.h"
#include "support/files.h"

#include <cmath>

using namespace llvm;

namespace ckpt::tool {

constexpr StringLiteral Format = "ckpt-faults";
constexpr int64_t Version = 1;

static std::string text(StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}

static json::Object describe(const Tally &Outcomes) {
  json::Object Fields{{"runs", Outcomes.runs()}}, Intervals;
  for (Outcome Which : FiredOutcomes) {
    Estimate Rate = Outcomes.rate(Which);
    Fields[OutcomeNames[Which]] = Outcomes.Counts[Which];
    Intervals[OutcomeNames[Which]] = {Rate.Low, Rate.High};
  }
  Fields["intervals"] = std::move(Intervals);
  return Fields;
}

json::Value toJSON(const TrialResult &Trial) {
  return json::Object{
      {"seed", formatSeed(Trial.Seed)}, {"outcome", OutcomeNames[Trial.Result]},
      {"fired", Trial.Fired},           {"file", text(Trial.Line.first)},
      {"line", Trial.Line.second},      {"operation", text(Trial.Operation)}};
}

static json::Value toJSON(const KernelResult &Kernel) {
  json::Object Fields = describe(Kernel.Outcomes);
  json::Array Lines;
  for (const auto &[Line, Outcomes] : Kernel.Lines) {
    json::Object Entry = describe(Outcomes);
    Entry["file"] = text(Line.first);
    Entry["line"] = Line.second;
    Lines.push_back(std::move(Entry));
  }
  Fields["lines"] = std::move(Lines);
  Fields["trials"] = Kernel.Trials;
  Fields["name"] = text(Kernel.Name);
  Fields["symbol"] = text(Kernel.Symbol);
  if (!Kernel.File.empty())
    Fields["file"] = text(Kernel.File);
  Fields["unfired"] = Kernel.Outcomes.Counts[Unfired];
  Fields["results"] = Kernel.Results;
  Fields["instructions"] = Kernel.Instructions;
  Fields["global_bytes"] = Kernel.GlobalBytes;
  Fields["own_results"] = Kernel.OwnResults;
  if (!Kernel.Variation.empty()) {
    Fields["variation"] = text(Kernel.Variation);
    Fields["tolerance"] = Kernel.Tolerance;
  }
  Fields["executions"] = Kernel.Executions;
  Fields["seconds"] = Kernel.Seconds;
  Fields["seconds_estimated"] = Kernel.IsTimeEstimated;
  Fields["dmr_seconds"] = Kernel.DmrSeconds;
  Fields["tmr_seconds"] = Kernel.TmrSeconds;
  Fields["guarded"] = Kernel.IsGuarded;
  Fields["guardable"] = Kernel.IsGuardable;
  Fields["logged"] = Kernel.IsLogged;
  Fields["runs_dry"] = Kernel.RunsDry;
  return Fields;
}

json::Value toJSON(const Results &Campaign) {
  auto List = [](ArrayRef<KernelResult> Kernels) {
    return json::Array(map_range(Kernels, [](auto &K) { return toJSON(K); }));
  };
  json::Object Fields{
      {"format", Format},
      {"version", Version},
      {"command", json::Array(map_range(Campaign.Command, text))},
      {"environment", json::Array(map_range(Campaign.Environment, text))},
      {"caveats", json::Array(map_range(Campaign.Caveats, text))},
      {"backend", Campaign.Backend},
      {"device", text(Campaign.Device)},
      {"model", Campaign.Model},
      {"judge", text(Campaign.Judge)},
      {"seed", Campaign.Seed},
      {"faults_per_run", Campaign.FaultsPerRun},
      {"independent", Campaign.AreIndependent},
      {"permanent", Campaign.IsPermanent},
      {"kernels", List(Campaign.Kernels)},
      {"guard_kernels", List(Campaign.GuardKernels)}};
  if (Campaign.BreaksMultiprocessor)
    Fields["unit"] = "multiprocessor";
  return Fields;
}

namespace {

/// Reads the fields of an object. A field that is null is taken as absent.
class Reader {
public:
  Reader(const json::Value &Value, json::Path Where)
      : Object(Value.getAsObject()), Where(Where) {
    if (!Object)
      reject(Where, "expected an object");
  }

  template <class T> void require(StringRef Key, T &Out) {
    if (IsValid && !find(Key))
      reject(Where.field(Key), "missing value");
    accept(Key, Out);
  }

  template <class T> void accept(StringRef Key, T &Out) {
    if (const json::Value *Field = IsValid ? find(Key) : nullptr)
      read(*Field, Out, Where.field(Key));
  }

  void requireTally(Tally &Out) {
    uint64_t Runs = 0;
    require("runs", Runs);
    for (Outcome Which : FiredOutcomes)
      require(OutcomeNames[Which], Out.Counts[Which]);
    accept("unfired", Out.Counts[Unfired]);
    if (IsValid && Runs != Out.runs())
      reject(Where.field("runs"), "expected the sum of the six outcomes");
  }

  bool IsValid = true;

private:
  const json::Value *find(StringRef Key) const {
    const json::Value *Field = Object->get(Key);
    return Field && !Field->getAsNull() ? Field : nullptr;
  }

  void reject(json::Path At, StringLiteral Message) {
    At.report(Message);
    IsValid = false;
  }

  template <class T> void read(const json::Value &V, T &Out, json::Path At) {
    IsValid = fromJSON(V, Out, At);
  }
  template <class T>
  void read(const json::Value &V, std::optional<T> &Out, json::Path At) {
    read(V, Out.emplace(), At);
  }
  void read(const json::Value &V, double &Out, json::Path At) {
    Out = V.getAsNumber().value_or(-1);
    if (Out < 0 || !std::isfinite(Out))
      reject(At, "expected a number that is not negative");
  }
  // Some writers of JSON give 400 as 400.0.
  void read(const json::Value &V, uint64_t &Out, json::Path At) {
    std::optional<int64_t> Integer = V.getAsInteger();
    if (Integer ? *Integer < 0 : !V.getAsUINT64())
      return reject(At, "expected a whole number that is not negative");
    Out = Integer ? *Integer : V.getAsUINT64().value_or(0);
  }

  const json::Object *Object;
  json::Path Where;
};

struct LineResult {
  SourceLine Line;
  Tally Outcomes;
};

bool fromJSON(const json::Value &Value, LineResult &Out, json::Path Where) {
  Reader In(Value, Where);
  In.require("file", Out.Line.first);
  In.require("line", Out.Line.second);
  In.requireTally(Out.Outcomes);
  return In.IsValid;
}

} // namespace

bool fromJSON(const json::Value &Value, TrialResult &Out, json::Path Where) {
  Reader In(Value, Where);
  std::string Seed, Name;
  In.require("seed", Seed);
  In.require("outcome", Name);
  In.require("fired", Out.Fired);
  In.require("file", Out.Line.first);
  In.require("line", Out.Line.second);
  In.require("operation", Out.Operation);
  const StringLiteral *Found = find(OutcomeNames, Name);
  if (!In.IsValid || Found == OutcomeNames.end())
    return false;
  Out.Result = Outcome(Found - OutcomeNames.begin());
  return !StringRef(Seed).getAsInteger(16, Out.Seed);
}

static bool fromJSON(const json::Value &Value, KernelResult &Out,
                     json::Path Where) {
  Reader In(Value, Where);
  In.require("name", Out.Name);
  In.requireTally(Out.Outcomes);
  In.accept("symbol", Out.Symbol);
  In.accept("file", Out.File);
  In.accept("results", Out.Results);
  In.accept("own_results", Out.OwnResults);
  In.accept("variation", Out.Variation);
  In.accept("tolerance", Out.Tolerance);
  In.accept("executions", Out.Executions);
  In.accept("seconds", Out.Seconds);
  In.accept("seconds_estimated", Out.IsTimeEstimated);
  In.accept("dmr_seconds", Out.DmrSeconds);
  In.accept("tmr_seconds", Out.TmrSeconds);
  In.accept("guarded", Out.IsGuarded);
  In.accept("guardable", Out.IsGuardable);
  In.accept("logged", Out.IsLogged);
  In.accept("runs_dry", Out.RunsDry);
  std::vector<LineResult> Lines;
  In.accept("lines", Lines);
  for (const LineResult &Entry : Lines)
    for (Outcome Which : FiredOutcomes)
      Out.Lines[Entry.Line].Counts[Which] += Entry.Outcomes.Counts[Which];
  return In.IsValid;
}

static Expected<Results> interpret(const json::Value &Value) {
  json::Path::Root Root("results");
  Reader In(Value, Root);
  std::string Kind = Format.str();
  uint64_t Written = Version;
  In.accept("format", Kind);
  In.accept("version", Written);
  if (Kind != Format)
    return makeError("its format is '" + Kind +
                     "', not the results of 'ckpt inject'");
  if (Written > Version)
    return makeError("it has version " + Twine(Written) + " of " + Format +
                     ", and this ckpt reads up to " + Twine(Version));

  Results Out;
  In.require("kernels", Out.Kernels);
  In.accept("guard_kernels", Out.GuardKernels);
  In.accept("command", Out.Command);
  In.accept("environment", Out.Environment);
  In.accept("caveats", Out.Caveats);
  In.accept("backend", Out.Backend);
  In.accept("device", Out.Device);
  In.accept("model", Out.Model);
  In.accept("judge", Out.Judge);
  In.accept("seed", Out.Seed);
  In.accept("faults_per_run", Out.FaultsPerRun);
  In.accept("independent", Out.AreIndependent);
  In.accept("permanent", Out.IsPermanent);
  std::string Unit;
  In.accept("unit", Unit);
  Out.BreaksMultiprocessor = Unit == "multiprocessor";
  if (!In.IsValid)
    return Root.getError();
  if (Out.Kernels.empty() && Out.GuardKernels.empty())
    return makeError("it lists no kernel");

  std::map<std::string, bool> Seen;
  for (const KernelResult &Kernel : Out.Kernels) {
    if (std::exchange(Seen[Kernel.label()], true))
      return makeError("it lists '" + Kernel.label() + "' twice");
    if (bool(Kernel.Seconds) != bool(Out.Kernels.front().Seconds))
      return makeError("only one of '" + Out.Kernels.front().label() +
                       "' and '" + Kernel.label() + "' has \"seconds\"");
  }
  return Out;
}

Expected<Results> readResults(StringRef Path) {
  Expected<json::Value> Value = readJson(Path);
  if (!Value)
    return Value.takeError();
  Expected<Results> Campaign = interpret(*Value);
  if (!Campaign)
    return createFileError(Path, Campaign.takeError());
  return Campaign;
}

} // namespace ckpt::tool
