// The device code that compares, undoes and votes on logged executions. Each
// function puts its work on `stream`.
#ifndef CKPT_GPU_GUARD_LOG_VOTING_H
#define CKPT_GPU_GUARD_LOG_VOTING_H

#include "../kernels.h"
#include "abi.h"

namespace ckpt::gpu::detail {

/// What an execution has left.
struct Trace {
  log::Placement placement;
  log::Summary *summaries;
  /// This is null for a dry run.
  uint32_t *log;
};

/// The executions of one attempt. The first may be a dry run, and the witness
/// then repeats it. Their numbers are also how far their lanes are shifted.
enum Role : unsigned { First, Second, Third, Witness, RoleCount };
constexpr unsigned Voters = Witness;

/// The net change that each execution made to one aligned word.
struct Slot {
  unsigned long long address, changes[Voters], chosen;
  /// Each byte has the mark of the writer that the majority have for it.
  unsigned long long writers;
  /// For each execution, a bit for each byte in which it was outvoted.
  unsigned char lost[Voters];
};

/// What the summaries say. It is in device memory, and starts as zeros.
struct Poll {
  /// For each execution, whether the other two fail to confirm each other.
  unsigned othersDiffer[Voters];
  unsigned refusals[Voters], isInDoubt;
  /// Whether the real executions differ in their net change to any word.
  unsigned changesDiffer;
  /// The execution that another confirms as a whole, or Voters if none is.
  unsigned winner;
  unsigned long long needsWitness;
};

struct Election {
  Trace traces[RoleCount];
  uint64_t logWords;
  /// The seal of a block that stores nothing.
  uint32_t emptySeal;
  bool isTmr;
  /// Whether each thread's stores depend on no other lane's work.
  bool blamesLanes;
  /// Whether a race could make signatures differ with no fault.
  bool mayRace;
  log::Window windows[log::WindowCount];
  /// The size of an element in each window: 1, 2, 4 or 8.
  unsigned char elementSizes[log::WindowCount];
  Progress *progress;
  Poll *poll;
  /// A hash table, which starts as zeros.
  Slot *slots;
  size_t slotCount;

  __host__ __device__ size_t blockCount() const {
    return traces[Second].placement.blocks;
  }
  __host__ __device__ bool isDry() const { return !traces[First].log; }
};

namespace kernels {

/// Sets Tally::differs unless the executions whose bits are in `roles` have the
/// signatures of `last`, and that has refused no store and woken no idle block.
void compareSignatures(const Election &election, unsigned roles, Role last,
                       Stream stream);

/// Takes an execution's changes out of memory. Progress::logImbalance stays
/// zero unless its log is damaged.
void undo(const Election &election, Role role, Stream stream);

/// Looks for an execution that another confirms as a whole.
void elect(const Election &election, Stream stream);

/// Votes on each element, and counts and blames the dissent. All executions
/// must have been undone.
void voteOnLogs(const Election &election, Stream stream);

/// Makes the changes that the vote chose, if it held. A second call takes them
/// out again.
void applyVote(const Election &election, Stream stream);

} // namespace kernels
} // namespace ckpt::gpu::detail

#endif
