// A store's settings, which start from the environment.
#ifndef CKPT_RUNTIME_RESTART_STORE_OPTIONS_H
#define CKPT_RUNTIME_RESTART_STORE_OPTIONS_H

#include "restart/base/status.h"

namespace ckpt::restart {

struct Options {
  int64_t keep = 2;
  int64_t incremental = CKPT_INCREMENTAL_INDEPENDENT;
  int64_t zstd = 0;
  int64_t skipUnchanged = 0;
  int64_t zeroDerivative = 0;
  int64_t partialRestore = 0;

  // Only the environment sets these.
  int64_t poison = 0;
  int64_t stopAfter = 0;
  String mask;
  String directoryPrefix;

  Status readEnvironment();
  Status set(unsigned option, int64_t value);
};

} // namespace ckpt::restart

#endif
