// ckpt mask: lists a mask, or the union of several, and may write that union.

#include "mask/masks.h"
#include "store/survey.h"
#include "subcommand.h"
#include "support/files.h"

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

static void printKept(raw_ostream &Out, StringRef Rule,
                      const restart::Runs &Kept) {
  Out << Rule << " " << Kept.elements();
  if (!ShowRuns || Kept.empty())
    return;
  StringRef Separator = " (";
  for (restart::Run Run : Kept) {
    Out << std::exchange(Separator, " ") << Run.first;
    if (Run.count > 1)
      Out << "-" << Run.end() - 1;
  }
  Out << ")";
}

static void print(raw_ostream &Out, const restart::Mask &Mask) {
  Savings Total;
  for (const restart::MaskedVariable &Variable : Mask.variables) {
    Total.add(Variable);
    Out << printable(Variable.name.view()) << ": " << declarationOf(Variable);
    printKept(Out, ", critical", Variable.critical);
    printKept(Out, ", nonzero", Variable.nonzero);
    Out << formatv(", saves {0}, runs {1}", Variable.saves,
                   Variable.executions);
    if (Variable.knowsScratch)
      printKept(Out, ", padding", Variable.padding());
    Out << "\n";
  }
  Out << formatv("keeps {0} of {1} bytes, and saves {2} (the "
                 "zero-derivative rule: {3})\n",
                 Total.Critical, Total.All, Total.savedWith(Total.Critical),
                 Total.savedWith(Total.Nonzero));
}

static Expected<ExitStatus> runMask() {
  restart::Masks Union;
  for (const std::string &Path : Inputs) {
    Expected<restart::Masks> Parts = loadMasks(Path);
    if (!Parts)
      return Parts.takeError();
    for (const restart::Mask &Part : *Parts)
      if (Error Problem = toError(addMask(Union, Part)))
        return createFileError(Path, std::move(Problem));
  }
  if (!Output.empty()) {
    restart::Vector<char> Bytes = encodeMasks(Union);
    if (Error Problem = writeFile(Output, {Bytes.data(), Bytes.size()}))
      return Problem;
  }
  raw_ostream &Out = summaryStream(Output);
  for (auto [Index, Part] : enumerate(Union)) {
    if (Union.size() > 1)
      Out << formatv("part {0} of {1}:\n", Index + 1, Union.size());
    print(Out, Part);
  }
  return Success;
}
