// ckpt verify: checks every checksum of every version in a store.

#include "store/survey.h"
#include "subcommand.h"

using namespace llvm;
using namespace ckpt::tool;

static Expected<ExitStatus> runVerify();
static Subcommand Verify("verify", "Check the versions in a restart store",
                         runVerify);

static cl::opt<std::string> Verified(cl::Positional, cl::Required,
                                     cl::desc("<directory>"), cl::sub(Verify),
                                     cl::cat(options()));

static Expected<ExitStatus> runVerify() {
  std::optional<ExitStatus> Worst;
  if (Error Problem = forEachPart(Verified, [&](Part &Part) {
        ckpt::restart::Status Checked =
            Part.Opened.ok() ? Part.Reader.verify() : Part.Opened;
        bool IsDamaged = Checked.code == CKPT_ERROR_DAMAGED;
        outs() << Part.title() << ": ";
        if (Checked.ok())
          outs() << "intact\n";
        else
          outs() << (IsDamaged ? "damaged: " : "not checked: ")
                 << printable(Checked.message.view()) << "\n";
        Worst = std::max(Worst.value_or(Success), Checked.ok() ? Success
                                                  : IsDamaged  ? Finding
                                                               : Failure);
      }))
    return Problem;
  if (!Worst)
    outs() << "'" << printable(Verified) << "' holds no version\n";
  return Worst.value_or(Finding);
}
