// ckpt mask: lists a mask, or the union of several, and may write that union.

#include "mask/masks.h"
#include "store/survey.h"
#include "subcommand.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ckpt;
using namespace ckpt::tool;

static Expected<ExitStatus> runMask();
static Subcommand
    MaskCommand("mask", "List or unite masks of critical elements", runMask);

static cl::list<std::string> Inputs(cl::Positional, cl::OneOrMore,
                                    cl::desc("<mask>..."), cl::sub(MaskCommand),
                                    cl::cat(options()));
static cl::opt<std::string> Output("o", cl::value_desc("file"),
                                   cl::desc("Write the union of the masks"),
                                   cl::sub(MaskCommand), cl::cat(options()));
static cl::opt<bool> ShowRuns("elements",
                              cl::desc("List the elements that are kept"),
                              cl::sub(MaskCommand), cl::cat(options()));

static void printKept(StringRef Rule, const restart::Runs &Kept) {
  outs() << Rule << " " << Kept.elements();
  if (!ShowRuns || Kept.empty())
    return;
  StringRef Separator = " (";
  for (restart::Run Run : Kept) {
    outs() << std::exchange(Separator, " ") << Run.first;
    if (Run.count > 1)
      outs() << "-" << Run.end() - 1;
  }
  outs() << ")";
}

static void print(const restart::Mask &Mask) {
  Savings Total;
  for (const restart::MaskedVariable &Variable : Mask.variables) {
    Total.add(Variable);
    outs() << printable(Variable.name.view()) << ": "
           << declarationOf(Variable);
    printKept(", critical", Variable.critical);
    printKept(", nonzero", Variable.nonzero);
    outs() << formatv(", saves {0}, runs {1}\n", Variable.saves,
                      Variable.executions);
  }
  outs() << formatv("keeps {0} of {1} bytes, and saves {2} (the "
                    "zero-derivative rule: {3})\n",
                    Total.Critical, Total.All, Total.savedWith(Total.Critical),
                    Total.savedWith(Total.Nonzero));
}

static Expected<ExitStatus> runMask() {
  Expected<restart::Mask> Union = loadMask(Inputs.front());
  if (!Union)
    return Union.takeError();
  for (const std::string &Path : drop_begin(Inputs)) {
    Expected<restart::Mask> Next = loadMask(Path);
    if (!Next)
      return Next.takeError();
    if (Error Problem = toError(Next->unite(*Union)))
      return createFileError(Path, std::move(Problem));
    *Union = std::move(*Next);
  }
  if (!Output.empty())
    if (Error Problem = toError(restart::writeMask(Output.c_str(), *Union)))
      return Problem;
  print(*Union);
  return Success;
}
