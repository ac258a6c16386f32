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

Expected<Ending> Restarts::run(StringRef Mask, uint64_t StopAfter) {
  std::vector<std::string> Variables = {
      "CKPT_DIRECTORY_PREFIX=" + Stores.native(), "CKPT_MASK=" + Mask.str(),
      "CKPT_STOP_AFTER=" + utostr(StopAfter), "CKPT_POISON=1"};
  if (Mask.empty())
    Variables.emplace_back("CKPT_SKIP_UNCHANGED=0");
  return Runs.runAgain(Variables, Limit);
}

Expected<Ending> Restarts::runAfresh(StringRef Mask, uint64_t StopAfter) {
  std::error_code Problem;
  fs::remove_all(Stores, Problem);
  if (!Problem)
    fs::create_directory(Stores, Problem);
  if (Problem)
    return createFileError(Stores.native(), Problem);
  if (Error Refusal = Runs.reset())
    return Refusal;
  return run(Mask, StopAfter);
}

Expected<uint64_t> Restarts::countSaves() {
  Expected<Ending> End = runAfresh("", 0);
  if (!End)
    return End.takeError();
  if (StringRef(Runs.standardError()).contains("built with --ckpt-analyze"))
    return makeError("the program was built with --ckpt-analyze, so it saves "
                     "every element; give the ordinary build");
  if (!WIFEXITED(End->Status))
    return failure("an undisturbed run " + End->describe());
  // Poison may keep a loop from converging.
  Limit.Wall = 10 * End->Took.Wall + 10;

  int64_t Saves = 0;
  std::error_code Problem;
  for (fs::directory_iterator Store(Stores, Problem), Last;
       !Problem && Store != Last; Store.increment(Problem))
    if (Error Unread = forEachPart(Store->path().native(), [&](Part &Part) {
          Saves = std::max(Saves, Part.Id.generation);
        }))
      return Unread;
  if (Saves == 0)
    return failure("the program " + End->describe() + " without saving");
  return Saves;
}

Expected<Restart> Restarts::restartAfter(uint64_t Saves, StringRef Mask) {
  Expected<Ending> End = runAfresh(Mask, Saves);
  if (!End)
    return End.takeError();
  std::string Warnings = Runs.standardError();
  if (size_t At = Warnings.find(MaskUnused); At != std::string::npos)
    return makeError(
        "the mask does not fit the program, which said: " +
        printable(StringRef(Warnings).substr(At).split('\n').first));
  if (End->Status != W_EXITCODE(EX_TEMPFAIL, 0))
    return failure(formatv("the program was to stop after save {0}, but {1}",
                           Saves, End->describe()));

  End = run(Mask, 0);
  if (!End)
    return End.takeError();
  Restart Result{*End, Runs.standardOutput(), Runs.standardError(), {}};
  bool HasRestored = false;
  for (StringRef Line : split(Result.Errors, '\n'))
    if (uint64_t Count; !Line.substr(Line.find(Poisoned))
                             .substr(Poisoned.size())
                             .consumeInteger(10, Count)) {
      HasRestored = true;
      Result.PoisonedElements += Count;
    }
  // A masked file that cannot be restored is a difference like any other.
  if (!HasRestored && Mask.empty())
    return failure("the second run did not restore what the first had saved, "
                   "or hid its standard error");

  if (!Program.Outputs.empty())
    Result.Files = Runs.digest();
  for (auto [Name, Hash] : zip_equal(Program.Outputs, Result.Files))
    if (Hash == "missing" && Mask.empty())
      return failure("a restart did not write '" + Name + "'");
  return Result;
}

std::vector<StringRef> Restarts::linesOf(StringRef Text) const {
  std::vector<StringRef> Lines;
  for (StringRef Line : split(Text, '\n'))
    if (!Line.contains(Poisoned) &&
        none_of(Ignored, [&](const Regex &R) { return R.match(Line); }))
      Lines.push_back(Line);
  return Lines;
}

std::optional<std::string> Restarts::difference(const Restart &Expected,
                                                const Restart &Actual) const {
  auto Contrast = [](const Twine &What, StringRef One, StringRef Other) {
    constexpr size_t Width = 200;
    return formatv("{0} differs:\n  expected: {1}\n  actual:   {2}", What.str(),
                   printable(One.take_front(Width)),
                   printable(Other.take_front(Width)))
        .str();
  };
  if (Expected.End.Status != Actual.End.Status)
    return Contrast("the ending", Expected.End.describe(),
                    Actual.End.describe());

  for (auto [Name, Stream] : {std::pair("standard output", &Restart::Output),
                              std::pair("standard error", &Restart::Errors)}) {
    std::vector<StringRef> Wanted = linesOf(Expected.*Stream),
                           Got = linesOf(Actual.*Stream);
    for (auto [One, Other] : zip_longest(Wanted, Got))
      if (One != Other)
        return Contrast(Name, One.value_or("(no more lines)"),
                        Other.value_or("(no more lines)"));
  }
  for (auto [Name, One, Other] :
       zip_equal(Program.Outputs, Expected.Files, Actual.Files))
    if (One != Other)
      return "'" + Name + "' differs";
  return std::nullopt;
}

} // namespace ckpt::tool
