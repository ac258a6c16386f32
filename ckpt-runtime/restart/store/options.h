// A store's settings, which start from the environment.
#ifndef CKPT_RUNTIME_RESTART_STORE_OPTIONS_H
#define CKPT_RUNTIME_RESTART_STORE_OPTIONS_H

#include "restart/base/status.h"

#include <optional>

namespace ckpt::restart {

struct Options {
  int64_t keep = 2;
  int64_t incremental = CKPT_INCREMENTAL_INDEPENDENT;
  int64_t zstd = 0;
  int64_t skipUnchanged = 0;
  int64_t zeroDerivative = 0;
  int64_t partialRestore = 0;
  int64_t partner = 0;
  int64_t every = 0, interval = 0, mtbf = 24 * 60 * 60;
  int64_t deadline = 0, timeLimit = 0, stopSignal = 0;

  // Only the environment sets these.
  int64_t poison = 0;
  int64_t stopAfter = 0;
  String mask;
  String directoryPrefix;
  String flushDirectory;
  std::optional<int64_t> restoreVersion;

  Status readEnvironment();
  Status set(unsigned option, int64_t value);
};

} // namespace ckpt::restart

#endif
