// The command line.
#ifndef SORTING_BENCH_REPORT_OPTIONS_H
#define SORTING_BENCH_REPORT_OPTIONS_H

#include "catalog.h"

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace bench {

struct Options {
  std::vector<Scenario> scenarios;
  std::vector<const Sort *> sorts;
  /// The chosen variants and their baselines.
  std::vector<const Variant *> variants;
  unsigned rounds = 0;
  /// A variant leaves the rounds once they have taken this long.
  double timingBudgetSeconds = 0;
  double peerLimitSeconds = 0;
  bool checkOnly = false;
  bool brief = false;
  std::string workerDirectory;
  std::string jsonPath;
  std::string svgPath;
};

llvm::Expected<Options> parseOptions(int argc, char **argv);

} // namespace bench

#endif // SORTING_BENCH_REPORT_OPTIONS_H
