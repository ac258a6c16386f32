// ckpt: one command for fault campaigns, plans, reports and restart stores.

#include "subcommand.h"

#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace ckpt::tool;

cl::OptionCategory &ckpt::tool::options() {
  static cl::OptionCategory Category("Options");
  return Category;
}

static unsigned EndOfOptions;

unsigned ckpt::tool::endOfOptions() { return EndOfOptions; }

static Expected<ExitStatus> runChosen() {
  for (const Subcommand *Command : Subcommand::all())
    if (*Command)
      return Command->Run();
  return makeError("no subcommand was given; see 'ckpt --help'");
}

/// LLVM's complaints do not say what is missing, and point to the wrong help.
static void printUsageOfChosen() {
  for (const Subcommand *Command : Subcommand::all()) {
    if (!*Command)
      continue;
    errs() << "usage: ckpt " << Command->getName() << " [options]";
    for (const cl::Option *Operand : Command->PositionalOpts)
      errs() << " " << Operand->HelpStr;
    errs() << "\nFor its options, run 'ckpt " << Command->getName()
           << " --help'.\n";
  }
}

int main(int Argc, char **Argv) {
  EndOfOptions = std::find(Argv + 1, Argv + Argc, StringRef("--")) - Argv;
  // LLVM has --version only at the top level.
  for (StringRef Argument : ArrayRef(Argv + 1, Argv + EndOfOptions)) {
    if (Argument == "--version" || Argument == "-version") {
      outs() << "ckpt " CKPT_VERSION "\n";
      return Success;
    }
  }
  cl::HideUnrelatedOptions(options());
  for (Subcommand *Command : Subcommand::all())
    cl::HideUnrelatedOptions(options(), *Command);
  if (!cl::ParseCommandLineOptions(
          Argc, Argv, "Fault campaigns, protection plans and restart files\n",
          &errs())) {
    printUsageOfChosen();
    return Failure;
  }

  Expected<ExitStatus> Status = runChosen();
  if (Status)
    return *Status;
  WithColor::error(errs(), "ckpt") << toString(Status.takeError()) << "\n";
  return Failure;
}
