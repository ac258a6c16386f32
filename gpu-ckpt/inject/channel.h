// The memory that `ckpt inject` shares with one run of a program. What is
// written here outlives a crash, a sticky error and a kill.
#ifndef CKPT_GPU_INJECT_CHANNEL_H
#define CKPT_GPU_INJECT_CHANNEL_H

#include "abi.h"

#include <atomic>
#include <cstddef>

namespace ckpt::inject {

/// Holds the path of the channel.
constexpr const char *ChannelVariable = "CKPT_INJECT_CHANNEL";
constexpr uint32_t ChannelVersion = 3;
constexpr size_t MaxFaults = 64, MaxKernels = 4096;
constexpr const char *GuardSymbolPrefix = "_ZN4ckpt3gpu6detail";

enum class Task : uint32_t {
  Time,   ///< Run the plain kernels, and time them.
  Count,  ///< Count each kernel's results, and answer the queries.
  Inject, ///< Run the plain kernels, but for the launches with a fault.
};

using Counter = std::atomic<uint64_t>;

struct KernelRecord {
  std::atomic<uint64_t> id; ///< Zero if the record is free.
  Counter launches, guardedLaunches, capturedLaunches;
  /// Those of its logging clone, and the dry runs among them.
  Counter loggedLaunches, dryLaunches;
  Counter results, nanoseconds, instructions, globalBytes;
  /// The results of all but the extra executions of guards.
  Counter ownResults;
  /// As in inject::Kernel.
  double tolerance;
  char variation[128];
  /// The tool sets this if the kernel must not be timed under a guard.
  uint32_t skipsTimingGuard;
  /// The runtime sets this if the guard under which it timed the kernel failed,
  /// or saw executions disagree.
  uint32_t timingGuardFailed;
  char privateTo[1024], symbol[15 << 10];
};

/// Asks where a kernel computes its `index`th result, over all its launches.
struct Query {
  uint64_t kernel, index;
  Place place;
};

inline bool operator<(const Query &a, const Query &b) {
  return a.kernel != b.kernel ? a.kernel < b.kernel : a.index < b.index;
}

/// It starts as zeros. The queries follow it, in order.
struct Channel {
  /// These two stay where they are in all versions.
  uint32_t toolVersion, runtimeVersion;

  Task task;
  uint32_t timingGuard; ///< What __ckpt_inject_rehearsal returns.
  uint64_t queryCount;

  uint64_t victim; ///< The id of the kernel that has the faults.
  Counter victimLaunches;
  Model model;
  uint32_t isPermanent;
  Unit unit;
  uint64_t faultCount;
  Fault faults[MaxFaults];

  /// How often any guard saw executions disagree, and how often one failed.
  Counter dissents, failures;
  char device[256];
  /// Why the runtime could not do its task.
  char problem[256];
  KernelRecord kernels[MaxKernels];

  Query *queries() { return reinterpret_cast<Query *>(this + 1); }
};

} // namespace ckpt::inject

#endif
