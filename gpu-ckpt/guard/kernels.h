// The guard's device code. Each function puts its work on `stream`.
#ifndef CKPT_GPU_GUARD_KERNELS_H
#define CKPT_GPU_GUARD_KERNELS_H

#include "layout.h"

#include <cuda_runtime_api.h>

namespace ckpt::gpu::detail {

/// The start of a copy of the outputs, or InPlace for the outputs themselves.
using Place = char *;
constexpr Place InPlace = nullptr;

/// The units that ran outvoted work.
struct Blame {
  unsigned lanes;
  /// The bits that are set, and those that are clear, in any of their numbers.
  unsigned multiprocessorOnes, multiprocessorZeros;
};

/// What one attempt found. It is in device memory, and starts as zeros.
struct Tally {
  unsigned long long differs;
  unsigned long long outvoted, undecided;
  /// The complement of the lowest address that differed, so that atomicMax
  /// finds it.
  unsigned long long notAddress;
  /// The backup's checksum, which is taken again after a difference.
  unsigned long long backupSum;
  /// The attempt does not count, because it was kept from stores that the
  /// kernel means to make.
  unsigned isVoid;
  Blame blame;
};

/// The state of a guard. The counts are kept here if the device decides on
/// retries.
struct Progress {
  Tally attempt, total;
  unsigned long long executions, rollbacks, corrected, ok;
  /// The inputs' checksum before the executions, less that after them.
  unsigned long long damage;
  unsigned long long backupSum, isBackupLost;
  /// How many bytes of the outputs the backup saved by packing.
  unsigned long long packedBytes;

  // The rest is for a log. See log/logged.h.
  unsigned long long loggedBytes;
  /// The low half is zero unless a log that was undone did not match its seal.
  unsigned long long logImbalance;
  unsigned long long isOpen, isLogTooSmall, isLogInDoubt;
  /// Whether two dry runs have differed, which no race for global memory can
  /// explain.
  unsigned long long dryRunsDiffer;
  /// How many attempts the runs of a graph have made.
  unsigned long long turn;
};

/// Whether an attempt that voted has used a damaged backup. Overlapped
/// executions have a majority without it, unless they must roll back.
__host__ __device__ inline bool losesBackup(const Progress &progress,
                                            bool overlaps) {
  const Tally &attempt = progress.attempt;
  return progress.isBackupLost || progress.isLogInDoubt ||
         unsigned(progress.logImbalance) ||
         (attempt.differs && attempt.backupSum != progress.backupSum &&
          (!overlaps || attempt.undecided));
}

/// Returns the bytes that a guard stored in order to be able to roll back.
inline size_t backupBytes(size_t copiedBytes, const Progress &progress) {
  return copiedBytes - progress.packedBytes + progress.loggedBytes;
}

/// A copy of the outputs, in the form that packing.cuh gives.
struct Backup {
  char *data;
  unsigned *escapes; ///< One for each tile.
};

/// One pass over the outputs, to or from the backup.
struct Move {
  Backup backup;
  /// The first `targets` of these are filled with the backup's contents.
  Place to[3] = {};
  unsigned targets = 0;
  /// If set, pieces that each execution overwrites are not copied to the
  /// targets.
  bool skipsOverwritten = false;
  /// If set, the outputs are first copied here.
  char *save = nullptr;
  /// If set, nothing moves unless this is not zero on the device.
  const unsigned long long *onlyIf = nullptr;
  /// If set, the backup's checksum is added to this.
  unsigned long long *sum = nullptr;
};

/// Results to judge: the outputs, and one or two copies.
struct Ballot {
  char *first, *second;
  double tolerance, floor;
  Tally *tally;
};

/// The one argument of the kernels that set a graph's conditions.
struct Decision {
  Progress *progress;
  bool isTmr, overlaps;
  unsigned maxRetries;
  cudaGraphConditionalHandle needsVote, again;
};

namespace kernels {

/// Copies the outputs to the backup, and adds to `packedBytes` the bytes that
/// it did not need to store.
void backUp(const Layout &layout, const Move &move,
            unsigned long long *packedBytes, Stream stream);
void restore(const Layout &layout, const Move &move, Stream stream);

/// Sets Tally::differs unless all results agree. `second` may be null.
void compare(const Layout &layout, const Ballot &ballot, Stream stream);

/// Leaves each element's majority in the outputs, and counts the dissent.
void vote(const Layout &layout, const Ballot &ballot, Stream stream);

/// Adds the checksum of `layout` to `sum`, or takes it away.
void checksum(const Layout &layout, unsigned long long *sum, bool subtracts,
              Stream stream);

/// Returns the kernel that sets `needsVote` from Tally::differs.
const void *decideOnVote();
/// Returns the kernel that adds the attempt to the totals, clears its tally,
/// and sets `again`.
const void *decideOnRetry();

} // namespace kernels
} // namespace ckpt::gpu::detail

#endif
