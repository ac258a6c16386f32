// ckpt validate: compares a restart with an undisturbed run. Given a mask, it
// also compares a restart from a masked file, with the dropped elements
// poisoned, with the one from a full file.

#include "mask/comparison.h"
#include "mask/masks.h"
#include "subcommand.h"
#include "support/scratch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ckpt;
using namespace ckpt::tool;

static Expected<ExitStatus> runValidate();
static Subcommand
    Validate("validate",
             "Check that a restarted program ends as an undisturbed one",
             runValidate);

static cl::list<std::string>
    Words(cl::Positional, cl::desc("[<mask>] -- <program> <arguments>..."),
          cl::sub(Validate), cl::cat(options()));
static cl::list<unsigned>
    After("after", cl::CommaSeparated, cl::value_desc("n,..."),
          cl::desc("Restart after these saves, counted from 1 (default: the "
                   "first, middle and last)"),
          cl::sub(Validate), cl::cat(options()));
static cl::list<std::string>
    Ignore("ignore", cl::value_desc("regex"),
           cl::desc("Do not compare lines that match (may be repeated)"),
           cl::sub(Validate), cl::cat(options()));
static cl::list<std::string>
    Outputs("output", cl::value_desc("file"),
            cl::desc("Compare this file too (may be repeated)"),
            cl::sub(Validate), cl::cat(options()));
static cl::opt<std::string> Input("input", cl::value_desc("file"),
                                  cl::desc("The program's standard input"),
                                  cl::sub(Validate), cl::cat(options()));

static Expected<std::set<uint64_t>> chooseSaves(uint64_t Count) {
  for (uint64_t Save : After)
    if (Save < 1 || Save > Count)
      return makeError(formatv("--after {0}: the program's saves are 1 to {1}",
                               Save, Count));
  return After.empty() ? std::set<uint64_t>{1, (Count + 1) / 2, Count}
                       : std::set<uint64_t>(After.begin(), After.end());
}

namespace {

class Validator {
public:
  Validator(Restarts &Program, const Comparison &Compare, StringRef Mask)
      : Program(Program), Compare(Compare), Mask(Mask) {}

  Expected<ExitStatus> run();

private:
  /// These return the difference that they find, if any.
  Expected<Difference> checkRestart(uint64_t Save, const Restart &Full);
  Expected<Difference> checkMask(uint64_t Save, const Restart &Full,
                                 const Restart &Masked);
  Error checkAfter(uint64_t Save);

  Restarts &Program;
  const Comparison &Compare;
  StringRef Mask;
  UndisturbedRun Undisturbed;
  bool LacksState = false, MaskDropsTooMuch = false;
};

} // namespace

static Error noise(StringRef Runs, StringRef Found) {
  return makeError(
      "two " + Runs +
      " disagree (--ignore passes over lines that vary): " + Found);
}

Expected<Difference> Validator::checkRestart(uint64_t Save,
                                             const Restart &Full) {
  Difference Found = Compare.ofEndings(Undisturbed, Full);
  if (!Found && !Full.HasRestored)
    return Program.failure("the second run did not restore what the first had "
                           "saved, or hid its standard error");
  // It takes another run to tell a greeting from a later complaint.
  if (!Found && Compare.ofAdditions(Undisturbed, Full, /*Opening=*/{})) {
    Expected<Outcome> Opening = Program.openingAfter(Save);
    if (!Opening)
      return Opening.takeError();
    Found = Compare.ofAdditions(Undisturbed, Full, *Opening);
  }
  if (!Found || LacksState)
    return Found;
  Expected<UndisturbedRun> Again = Program.runUndisturbed();
  if (!Again)
    return Again.takeError();
  if (Difference Noise = Compare.ofRuns(Undisturbed, *Again, Again->HasRanks))
    return noise("undisturbed runs", *Noise);
  return Found;
}

Expected<Difference> Validator::checkMask(uint64_t Save, const Restart &Full,
                                          const Restart &Masked) {
  Difference Found = Compare.ofRuns(Full, Masked, Undisturbed.HasRanks);
  if (!Found)
    return Found;
  Expected<Restart> Again = Program.restartAfter(Save, "");
  if (!Again)
    return Again.takeError();
  if (Difference Noise = Compare.ofRuns(Full, *Again, Undisturbed.HasRanks))
    return noise("restarts from full files", *Noise);
  return Found;
}

Error Validator::checkAfter(uint64_t Save) {
  Expected<Restart> Full = Program.restartAfter(Save, "");
  if (!Full)
    return Full.takeError();
  Expected<Difference> Found = checkRestart(Save, *Full);
  if (!Found)
    return Found.takeError();
  LacksState |= Found->has_value();
  if (*Found || Mask.empty()) {
    outs() << formatv("after save {0}, beside an undisturbed run: {1}\n", Save,
                      Found->value_or("the same output"));
    return Error::success();
  }

  Expected<Restart> Masked = Program.restartAfter(Save, Mask);
  if (!Masked)
    return Masked.takeError();
  Found = checkMask(Save, *Full, *Masked);
  if (!Found)
    return Found.takeError();
  MaskDropsTooMuch |= Found->has_value();
  outs() << formatv("after save {0}, with {1} elements poisoned: {2}\n", Save,
                    Masked->PoisonedElements,
                    Found->value_or("the same output"));
  return Error::success();
}

Expected<ExitStatus> Validator::run() {
  if (Error Problem = Program.runUndisturbed().moveInto(Undisturbed))
    return Problem;
  Expected<std::set<uint64_t>> Saves = chooseSaves(Undisturbed.Saves);
  if (!Saves)
    return Saves.takeError();
  for (uint64_t Save : *Saves) {
    if (Error Problem = checkAfter(Save))
      return Problem;
    outs().flush();
  }
  if (LacksState)
    outs() << "A restart lacks something that the program needs. A build with "
              "--ckpt-analyze names what is not protected.\n";
  if (MaskDropsTooMuch)
    outs() << "The mask drops elements that this run needs. Run the analysed "
              "build on the same input to add them.\n";
  return LacksState || MaskDropsTooMuch ? Finding : Success;
}

/// Whether the first word is meant as a mask, and not as the program.
static bool startsWithMask() {
  if (Words.empty())
    return false;
  return restart::looksLikeMask(Words[0].c_str()) ||
         (Words.getPosition(0) < endOfOptions() &&
          Words.getPosition(Words.size() - 1) > endOfOptions());
}

static Expected<ExitStatus> runValidate() {
  std::vector<std::string> Command = Words;
  SmallString<128> Mask;
  if (startsWithMask()) {
    Mask = Command.front();
    Command.erase(Command.begin());
    if (Error Problem = loadMasks(Mask).takeError())
      return Problem;
    if (std::error_code Problem = sys::fs::make_absolute(Mask))
      return createFileError(Mask, Problem);
  }
  if (Command.empty())
    return makeError("no program was given; put it after '--'");
  std::vector<Regex> Ignored;
  for (StringRef Pattern : Ignore)
    if (std::string Why; !Ignored.emplace_back(Pattern).isValid(Why))
      return makeError("--ignore '" + Pattern + "': " + Why);

  Subject Program{Command, Outputs, /*Check=*/"", Input};
  // Standard output is always compared, line by line.
  erase(Program.Outputs, "-");
  Supervisor Watch;
  ScratchFolder Scratch;
  if (Error Problem = Scratch.create("ckpt-validate"))
    return Problem;
  Expected<Runner> Runs = Runner::create(Program, Watch, Scratch.path(), 0);
  if (!Runs)
    return Runs.takeError();
  Restarts Restarter(Program, *Runs, Scratch.path());
  const Comparison Compare(Program.Outputs, Ignored);
  return Validator(Restarter, Compare, Mask).run();
}
