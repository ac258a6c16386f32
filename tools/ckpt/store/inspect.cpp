// ckpt inspect: lists a store's versions and variables, or exports one.

#include "store/npy.h"
#include "subcommand.h"
#include "support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace ckpt::restart;
using namespace ckpt::tool;

static Expected<ExitStatus> runInspect();
static Subcommand
    Inspect("inspect", "List a restart store's versions, or export a variable",
            runInspect);

static cl::opt<std::string> Directory(cl::Positional, cl::Required,
                                      cl::desc("<directory>"), cl::sub(Inspect),
                                      cl::cat(options()));
static cl::opt<bool> AsJson("json", cl::desc("List as JSON"), cl::sub(Inspect),
                            cl::cat(options()));
static cl::opt<std::string> Export("export", cl::value_desc("name"),
                                   cl::desc("Write this variable as .npy"),
                                   cl::sub(Inspect), cl::cat(options()));
static cl::opt<std::string> Output("o", cl::value_desc("file"),
                                   cl::desc("Where --export writes"),
                                   cl::sub(Inspect), cl::cat(options()));
static cl::opt<int64_t>
    At("at", cl::value_desc("version"),
       cl::desc("Only this version (--export takes the newest intact one)"),
       cl::sub(Inspect), cl::cat(options()));
static cl::opt<int> Rank("rank", cl::desc("Only this rank (--export takes 0)"),
                         cl::sub(Inspect), cl::cat(options()));

static bool isWanted(const Part &Part) {
  bool IsAnyRank = !Rank.getNumOccurrences() && !Export.getNumOccurrences();
  return (!At.getNumOccurrences() || Part.Id.number == At) &&
         (IsAnyRank || Part.Rank.value_or(0) == Rank);
}

static Error noSuchVersion() {
  return makeError("'" + Directory + "' holds no " +
                   (At.getNumOccurrences() ? "version " + Twine(At.getValue())
                                           : Twine("intact version")) +
                   (Rank.getNumOccurrences()
                        ? " of rank " + Twine(Rank.getValue())
                        : Twine()));
}

static uint64_t bytesOf(const Manifest &Version) {
  uint64_t Bytes = 0;
  for (const Variable &Variable : Version.variables)
    Bytes += Variable.bytes();
  return Bytes;
}

static std::string timeOf(const Manifest &Version) {
  using namespace std::chrono;
  sys::UtcTime<seconds> Time(duration_cast<seconds>(nanoseconds(Version.time)));
  return formatv("{0:%Y-%m-%dT%H:%M:%SZ}", Time);
}

static std::string utf8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

static json::Object describe(const Part &Part) {
  json::Object Result{{"version", Part.Id.number}};
  if (Part.Rank)
    Result["rank"] = *Part.Rank;
  if (!Part.Opened.ok()) {
    Result["error"] = utf8(Part.Opened.message.view());
    return Result;
  }
  const Manifest &Version = Part.Reader.manifest;
  json::Array Files, Variables;
  for (VersionId Id : Version.files)
    Files.push_back(Id.generation);
  for (const StoredVariable &Variable : Version.variables)
    Variables.push_back(
        json::Object{{"name", utf8(Variable.name.view())},
                     {"type", nameOf(Variable.type)},
                     {"count", Variable.count},
                     {"shape", json::Array(Variable.shape)},
                     {"stored", Variable.stored.elements()},
                     {"unchanged", Variable.unchanged.elements()},
                     {"dropped", Variable.dropped().elements()}});
  Result["time"] = timeOf(Version);
  Result["bytes"] = bytesOf(Version);
  Result["stored_bytes"] = Version.storedBytes();
  Result["file_bytes"] = Part.Reader.stamps[0].size;
  Result["generations"] = std::move(Files);
  Result["variables"] = std::move(Variables);
  return Result;
}

static void print(const Part &Part) {
  outs() << Part.title() << ": ";
  if (!Part.Opened.ok()) {
    outs() << "unreadable: " << printable(Part.Opened.message.view()) << "\n";
    return;
  }
  const Manifest &Version = Part.Reader.manifest;
  outs() << formatv("saved {0}, stores {1} of {2} bytes, in a file of {3}",
                    timeOf(Version), Version.storedBytes(), bytesOf(Version),
                    Part.Reader.stamps[0].size);
  if (size_t Older = Version.files.size() - 1)
    outs() << " and " << Older << (Older == 1 ? " older file" : " older files");
  outs() << "\n";
  for (const StoredVariable &Variable : Version.variables) {
    outs() << "  " << printable(Variable.name.view()) << ": "
           << nameOf(Variable.type);
    for (uint64_t Extent : Variable.shape)
      outs() << "[" << Extent << "]";
    if (Variable.shape.empty())
      outs() << "[" << Variable.count << "]";
    if (Variable.stored.elements() != Variable.count)
      outs() << formatv(", {0} stored, {1} unchanged, {2} dropped",
                        Variable.stored.elements(),
                        Variable.unchanged.elements(),
                        Variable.dropped().elements());
    outs() << "\n";
  }
}

static Expected<ExitStatus> list() {
  json::Array Versions;
  std::optional<ExitStatus> Result;
  if (Error Problem = forEachPart(Directory, [&](Part &Part) {
        if (!isWanted(Part))
          return;
        Result = Part.Opened.ok() ? Result.value_or(Success) : Finding;
        if (AsJson)
          Versions.push_back(describe(Part));
        else
          print(Part);
      }))
    return Problem;
  if (!Result && (At.getNumOccurrences() || Rank.getNumOccurrences()))
    return noSuchVersion();
  if (!Result && !AsJson)
    outs() << "'" << printable(Directory) << "' holds no version\n";
  if (AsJson)
    if (Error Problem =
            writeJson("-", json::Object{{"versions", std::move(Versions)}}))
      return Problem;
  return Result.value_or(Success);
}

static Error exportFrom(Part &Part) {
  const auto *Variable = findByName(Part.Reader.manifest.variables, Export);
  if (!Variable)
    return makeError("'" + Export + "' is missing from " + Part.title());
  if (uint64_t Absent = Variable->count - Variable->stored.elements())
    WithColor::note(errs(), "ckpt")
        << Part.title() << " does not store " << Absent << " elements of '"
        << Export << "': they are exported as NaN, or 0 if integers\n";
  return writeNpy(Output, Part.Reader, *Variable);
}

static Expected<ExitStatus> exportVariable() {
  std::optional<Error> Outcome;
  Error Problem = forEachPart(Directory, [&](Part &Part) {
    if (Outcome || !isWanted(Part))
      return;
    Status Checked = Part.Opened.ok() ? Part.Reader.verify() : Part.Opened;
    if (Checked.code == CKPT_ERROR_DAMAGED && !At.getNumOccurrences())
      WithColor::warning(errs(), "ckpt")
          << "passing over " << Part.title() << ": "
          << printable(Checked.message.view()) << "\n";
    else
      Outcome = Checked.ok() ? exportFrom(Part) : toError(Checked);
  });
  if (Outcome)
    Problem = joinErrors(std::move(Problem), std::move(*Outcome));
  if (Problem)
    return Problem;
  if (!Outcome)
    return noSuchVersion();
  return Success;
}

static Expected<ExitStatus> runInspect() {
  bool Exports = Export.getNumOccurrences();
  if (Exports == Output.empty())
    return makeError("--export and -o go together");
  if (Exports && AsJson)
    return makeError("--json does not apply to --export");
  return Exports ? exportVariable() : list();
}
