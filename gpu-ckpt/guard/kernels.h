// The guard's device code. Each function puts its work on `stream`.
#ifndef CKPT_GPU_GUARD_KERNELS_H
#define CKPT_GPU_GUARD_KERNELS_H

#include "layout.h"

#include <cuda_runtime_api.h>

namespace ckpt::gpu::detail {

/// The start of a copy of the outputs, or InPlace for the outputs themselves.
using Place = char *;
constexpr Place InPlace = nullptr;

/// What one attempt found. It is in device memory, and starts as zeros.
struct Tally {
  unsigned long long differs;
  unsigned long long outvoted, undecided;
  unsigned long long notAddress; ///< Inverted, so that the largest is lowest.
};

/// The state of a guard. The counts are kept here if the device decides on
/// retries.
struct Progress {
  Tally attempt, total;
  unsigned long long executions, rollbacks, corrected, ok;
  /// The inputs' checksum before the executions, less that after them.
  unsigned long long damage;
};

/// One pass over the outputs, which reads each source byte once.
struct Move {
  Place from;
  Place to[3];
  unsigned targets;
  /// If set, first gets what the outputs held.
  char *save = nullptr;
  /// If set, nothing moves unless this is not zero on the device.
  const unsigned long long *onlyIf = nullptr;
};

/// Results to judge: the outputs, and one or two copies.
struct Ballot {
  char *first, *second;
  double tolerance, floor;
  Tally *tally;
};

namespace kernels {

void move(const Layout &layout, const Move &move, Stream stream);

/// Sets Tally::differs unless all results agree. `second` may be null.
void compare(const Layout &layout, const Ballot &ballot, Stream stream);

/// Leaves each element's majority in the outputs, and counts the dissent.
void vote(const Layout &layout, const Ballot &ballot, Stream stream);

/// Adds the checksum of `layout` to `sum`, or takes it away.
void checksum(const Layout &layout, unsigned long long *sum, bool subtracts,
              Stream stream);

/// Sets `needsVote` from Tally::differs.
void decideOnVote(Progress *progress, cudaGraphConditionalHandle needsVote,
                  Stream stream);

/// Books the attempt, clears its tally, and sets `again`.
void decideOnRetry(Progress *progress, Mode mode, int maxRetries,
                   cudaGraphConditionalHandle again, Stream stream);

} // namespace kernels
} // namespace ckpt::gpu::detail

#endif
