#include "mask/restarts.h"

#include "store/survey.h"
#include "subcommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/wait.h>
#include <sysexits.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace ckpt::tool {

// What the store writes to standard error.
constexpr StringLiteral Poisoned = "ckpt: warning: poisoned ",
                        MaskUnused = "saving every element, without the mask";

Error Restarts::failure(const Twine &What) const {
  std::string Errors = Runs.standardError();
  StringRef Last = StringRef(Errors).rtrim();
  Last = Last.substr(Last.rfind('\n') + 1);
  return makeError(What + (Last.empty() ? "" : "; it said: ") +
                   printable(Last));
}

Error Restarts::run(StringRef Mask, uint64_t StopAfter, Outcome &Result) {
  std::vector<std::string> Variables = {
      "CKPT_DIRECTORY_PREFIX=" + Stores.native(), "CKPT_MASK=" + Mask.str(),
      "CKPT_STOP_AFTER=" + utostr(StopAfter), "CKPT_POISON=1",
      "CKPT_RESTORE_VERSION=",
      // A run that is stopped flushes only C's streams.
      "GFORTRAN_UNBUFFERED_PRECONNECTED=y"};
  if (Mask.empty())
    Variables.emplace_back("CKPT_SKIP_UNCHANGED=0");
  // By the clock, ckpt_due would save at other steps in each run.
  if (StringRef(getenv("CKPT_EVERY")).empty())
    Variables.emplace_back("CKPT_EVERY=1");
  Expected<Ending> End = Runs.runAgain(Variables, Limit);
  if (!End)
    return End.takeError();
  Result = {*End, Runs.standardOutput(), Runs.standardError(), {}};
  if (!Program.Outputs.empty())
    Result.Files = Runs.digest();
  return Error::success();
}

Error Restarts::runAfresh(StringRef Mask, uint64_t StopAfter, Outcome &Result) {
  std::error_code Problem;
  fs::remove_all(Stores, Problem);
  if (!Problem)
    fs::create_directory(Stores, Problem);
  if (Problem)
    return createFileError(Stores.native(), Problem);
  if (Error Refusal = Runs.reset())
    return Refusal;
  return run(Mask, StopAfter, Result);
}

Expected<UndisturbedRun> Restarts::runUndisturbed() {
  UndisturbedRun Run;
  if (Error Problem = runAfresh("", 0, Run))
    return Problem;
  if (StringRef(Run.Errors).contains("built with --ckpt-analyze"))
    return makeError("the program was built with --ckpt-analyze, so it saves "
                     "every element; give the ordinary build");
  if (!WIFEXITED(Run.End.Status))
    return failure("an undisturbed run " + Run.End.describe());
  // Poison may keep a loop from converging.
  Limit.Wall = 10 * Run.End.Took.Wall + 10;

  std::error_code Problem;
  for (fs::directory_iterator Store(Stores, Problem), Last;
       !Problem && Store != Last; Store.increment(Problem))
    if (Error Unread = forEachPart(Store->path().native(), [&](Part &Part) {
          Run.Saves = std::max<uint64_t>(Run.Saves, Part.Id.generation);
          Run.HasRanks |= Part.Rank.value_or(0) > 0;
        }))
      return Unread;
  if (Run.Saves == 0)
    return failure("the program " + Run.End.describe() + " without saving");
  for (auto [Name, Hash] : zip_equal(Program.Outputs, Run.Files))
    if (Hash == "missing")
      return failure("an undisturbed run did not write '" + Name + "'");
  return Run;
}

Expected<Restart> Restarts::restartAfter(uint64_t Saves, StringRef Mask) {
  Restart Result;
  if (Error Problem = runAfresh(Mask, Saves, Result.Stopped))
    return Problem;
  StringRef Warnings = Result.Stopped.Errors;
  if (size_t At = Warnings.find(MaskUnused); At != StringRef::npos)
    return makeError("the mask does not fit the program, which said: " +
                     printable(Warnings.substr(At).split('\n').first));
  if (const Ending &End = Result.Stopped.End;
      End.Status != W_EXITCODE(EX_TEMPFAIL, 0))
    return failure(formatv("the program was to stop after save {0}, but {1}",
                           Saves, End.describe()));

  if (Error Problem = run(Mask, 0, Result))
    return Problem;
  for (StringRef Line : split(Result.Errors, '\n'))
    if (uint64_t Count; !Line.substr(Line.find(Poisoned))
                             .substr(Poisoned.size())
                             .consumeInteger(10, Count)) {
      Result.HasRestored = true;
      Result.PoisonedElements += Count;
    }
  return Result;
}

Expected<Outcome> Restarts::openingAfter(uint64_t Saves) {
  Outcome Result;
  if (Error Problem = runAfresh("", Saves, Result))
    return Problem;
  if (Error Problem = run("", 1, Result))
    return Problem;
  return Result;
}

} // namespace ckpt::tool
