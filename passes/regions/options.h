// The options that choose which of the region passes run.
#ifndef CKPT_PASSES_REGIONS_OPTIONS_H
#define CKPT_PASSES_REGIONS_OPTIONS_H

#include "llvm/IR/Module.h"

namespace ckpt {

/// The optimisations that -ckpt-passes has chosen.
struct Optimizations {
  bool Inline, Hoist, Aggregate, Eliminate;

  static Optimizations onCommandLine();

  /// A linker passes no options to a plugin, so the choice travels in module
  /// flags. A module that joins several files has what all of them chose.
  void recordIn(llvm::Module &M) const;
  static Optimizations recordedIn(const llvm::Module &M);
};

/// Whether instrumentation is left to link-time optimisation.
bool defersToLink();

/// Whether a file with no region is to link without the runtime.
bool weakensRuntime();

/// Whether the link is to list the unknown calls that regions can reach.
bool listsUnknownCalls();

} // namespace ckpt

#endif
