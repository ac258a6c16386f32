// A subcommand of `ckpt`. Defining one adds it, as with an LLVM option.
#ifndef CKPT_TOOLS_CKPT_SUBCOMMAND_H
#define CKPT_TOOLS_CKPT_SUBCOMMAND_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace ckpt::tool {

enum ExitStatus {
  Success = 0,
  /// The command did its work, and found something wrong.
  Finding = 1,
  /// The command could not do its work.
  Failure = 2,
};

class Subcommand : public llvm::cl::SubCommand {
public:
  using Action = llvm::Expected<ExitStatus> (*)();

  Subcommand(llvm::StringRef Name, llvm::StringRef Description, Action Run)
      : SubCommand(Name, Description), Run(Run) {
    all().push_back(this);
  }

  static std::vector<Subcommand *> &all() {
    static std::vector<Subcommand *> All;
    return All;
  }

  const Action Run;
};

/// Returns the index of `--` among the tool's arguments, or their count.
unsigned endOfOptions();

/// `--help` shows only the options in this category.
llvm::cl::OptionCategory &options();

inline llvm::Error makeError(const llvm::Twine &Message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), Message);
}

} // namespace ckpt::tool

#endif
