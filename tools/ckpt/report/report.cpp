// ckpt report: a self-contained page, from a campaign's results or a mask.

#include "report/page.h"
#include "subcommand.h"
#include "support/files.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace ckpt::tool;

static Expected<ExitStatus> run();
static Subcommand Report("report",
                         "Draw a campaign's results, or a mask, as a web page",
                         run);

static cl::opt<std::string> Input(cl::Positional, cl::Required,
                                  cl::desc("<faults.json or mask>"),
                                  cl::sub(Report), cl::cat(options()));
static cl::opt<std::string> Output("o", cl::init("report.html"),
                                   cl::value_desc("file"),
                                   cl::desc("The page (default: report.html)"),
                                   cl::sub(Report), cl::cat(options()));
static cl::list<std::string>
    Shapes("shape", cl::value_desc("name=AxB..."),
           cl::desc("The extents of a mask's variable, outermost first"),
           cl::sub(Report), cl::cat(options()));

static Expected<ExitStatus> run() {
  if (sys::fs::equivalent(Input, Output))
    return makeError("'" + Output + "' is both the input and the output");
  Expected<std::string> Page =
      isMask(Input) ? reportMask(Input, Shapes) : reportFaults(Input);
  if (!Page)
    return Page.takeError();
  if (Error Problem = writeFile(Output, *Page))
    return Problem;
  return Success;
}
