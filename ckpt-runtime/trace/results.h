// Writes what a trace has found. A failure ends the process with status 2.
#ifndef CKPT_RUNTIME_TRACE_RESULTS_H
#define CKPT_RUNTIME_TRACE_RESULTS_H

#include "trace/variables.h"

namespace ckpt::trace {

/// Adds to the mask at \p path, and says what that now keeps.
void addToMask(const char *path, const Vector<TracedVariable> &variables,
               bool isOfRanks);

/// Writes each element's derivative to \p path, as CSV.
void writeDerivatives(const char *path,
                      const Vector<TracedVariable> &variables);

} // namespace ckpt::trace

#endif
