// ckpt validate: compares a restart from a masked file, with the dropped
// elements poisoned, with a restart from a full one.

#include "mask/masks.h"
#include "mask/restarts.h"
#include "subcommand.h"
#include "support/scratch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ckpt::tool;

static Expected<ExitStatus> runValidate();
static Subcommand Validate("validate",
                           "Restart a program with what a mask drops poisoned",
                           runValidate);

static cl::opt<std::string> MaskPath(cl::Positional, cl::Required,
                                     cl::desc("<mask>"), cl::sub(Validate),
                                     cl::cat(options()));
static cl::list<std::string> Command(cl::Positional,
                                     cl::desc("-- <program> <arguments>..."),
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

/// Returns whether the two restarts agree.
static Expected<bool> compareAfter(uint64_t Save, Restarts &Program,
                                   StringRef Mask) {
  Expected<Restart> Full = Program.restartAfter(Save, "");
  if (!Full)
    return Full.takeError();
  if (Full->End.TimedOut)
    return makeError("a restart from a full file " + Full->End.describe());
  Expected<Restart> Masked = Program.restartAfter(Save, Mask);
  if (!Masked)
    return Masked.takeError();

  std::optional<std::string> Difference = Program.difference(*Full, *Masked);
  if (Difference) {
    Expected<Restart> Again = Program.restartAfter(Save, "");
    if (!Again)
      return Again.takeError();
    if (std::optional<std::string> Noise = Program.difference(*Full, *Again))
      return makeError("two restarts from full files disagree (--ignore passes "
                       "over lines that vary): " +
                       *Noise);
  }
  outs() << formatv("after save {0}, with {1} elements poisoned: {2}\n", Save,
                    Masked->PoisonedElements,
                    Difference.value_or("the same output"));
  outs().flush();
  return !Difference;
}

static Expected<ExitStatus> compareAll(Restarts &Program) {
  SmallString<128> Mask(MaskPath);
  if (std::error_code Problem = sys::fs::make_absolute(Mask))
    return createFileError(MaskPath, Problem);
  Expected<uint64_t> Count = Program.countSaves();
  if (!Count)
    return Count.takeError();
  Expected<std::set<uint64_t>> Saves = chooseSaves(*Count);
  if (!Saves)
    return Saves.takeError();

  ExitStatus Status = Success;
  for (uint64_t Save : *Saves) {
    Expected<bool> Agree = compareAfter(Save, Program, Mask);
    if (!Agree)
      return Agree.takeError();
    if (!*Agree)
      Status = Finding;
  }
  if (Status == Finding)
    outs() << "The mask drops elements that this run needs. Run the analysed "
              "build on the same input to add them.\n";
  return Status;
}

static Expected<ExitStatus> runValidate() {
  if (Error Problem = loadMask(MaskPath).takeError())
    return Problem;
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
  Restarts Restarter(Program, *Runs, Scratch.path(), Ignored);
  return compareAll(Restarter);
}
