// Stops and restarts the user's program, with its stores in a scratch folder.
#ifndef CKPT_TOOLS_CKPT_MASK_RESTARTS_H
#define CKPT_TOOLS_CKPT_MASK_RESTARTS_H

#include "inject/runner.h"

namespace ckpt::tool {

/// What one run of the program did.
struct Outcome {
  Ending End;
  std::string Output, Errors;
  /// A hash of each output file.
  std::vector<std::string> Files;
};

struct UndisturbedRun : Outcome {
  uint64_t Saves = 0;
  /// Whether several ranks saved, so that their lines come in any order.
  bool HasRanks = false;
};

/// A run that went on from where another was stopped.
struct Restart : Outcome {
  Outcome Stopped;
  bool HasRestored = false;
  uint64_t PoisonedElements = 0;
};

class Restarts {
public:
  Restarts(const Subject &Program, Runner &Runs, const Mirror::Path &Scratch)
      : Program(Program), Runs(Runs), Stores(Scratch / "stores") {}

  /// The time of this run sets the time limit of later ones.
  llvm::Expected<UndisturbedRun> runUndisturbed();

  /// Stops a fresh run after \p Saves saves, which use \p Mask unless it is
  /// empty, and runs it again with the dropped elements poisoned.
  llvm::Expected<Restart> restartAfter(uint64_t Saves, llvm::StringRef Mask);

  /// Runs such a restart, with no mask, only as far as its own first save.
  llvm::Expected<Outcome> openingAfter(uint64_t Saves);

  /// Returns an error that ends with the last run's last words.
  llvm::Error failure(const llvm::Twine &What) const;

private:
  llvm::Error run(llvm::StringRef Mask, uint64_t StopAfter, Outcome &Result);
  llvm::Error runAfresh(llvm::StringRef Mask, uint64_t StopAfter,
                        Outcome &Result);

  const Subject &Program;
  Runner &Runs;
  Mirror::Path Stores;
  Times Limit = Unlimited;
};

} // namespace ckpt::tool

#endif
