// Decides whether two runs of the user's program have done the same.
#ifndef CKPT_TOOLS_CKPT_MASK_COMPARISON_H
#define CKPT_TOOLS_CKPT_MASK_COMPARISON_H

#include "mask/restarts.h"

#include "llvm/Support/Regex.h"

#include <optional>

namespace ckpt::tool {

/// Describes the first difference that was found, if there is any.
using Difference = std::optional<std::string>;

class Comparison {
public:
  /// Lines of output that match any of \p Ignored are not compared.
  Comparison(llvm::ArrayRef<std::string> FileNames,
             llvm::ArrayRef<llvm::Regex> Ignored)
      : FileNames(FileNames), Ignored(Ignored) {}

  /// Compares two runs that started at the same point.
  Difference ofRuns(const Outcome &Expected, const Outcome &Actual,
                    bool InAnyOrder) const;

  /// Compares a restart with the rest of an undisturbed run. The restart may
  /// add lines of its own, and may skip those that report its save.
  Difference ofEndings(const UndisturbedRun &Expected,
                       const Restart &Actual) const;

  /// Finds a line that only the restart has printed, unless its \p Opening has
  /// one of that shape, as it would a line that says that it has resumed.
  Difference ofAdditions(const Outcome &Expected, const Restart &Actual,
                         const Outcome &Opening) const;

private:
  using Lines = std::vector<llvm::StringRef>;
  using Stream = std::string Outcome::*;
  using LineCheck = llvm::function_ref<Difference(llvm::StringRef, Stream)>;

  Difference compare(const Outcome &Expected, const Outcome &Actual,
                     LineCheck CheckLines) const;
  Lines linesOf(llvm::StringRef Text) const;

  llvm::ArrayRef<std::string> FileNames;
  llvm::ArrayRef<llvm::Regex> Ignored;
};

} // namespace ckpt::tool

#endif
