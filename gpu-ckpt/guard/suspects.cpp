#include "suspects.h"

#include "shared.h"

#include <cstdio>
#include <utility>

namespace ckpt::gpu::detail {
namespace {

/// A unit is persistent once this many faults in a row have named it. Transient
/// faults do that to some lane once in 32,768 times.
constexpr unsigned PersistentAfter = 4;

/// Returns whether `unit` is persistent. A fault that names none is no
/// evidence.
bool extend(Streak &streak, int unit) {
  if (unit < 0)
    return false;
  streak = {unit, streak.unit == unit ? streak.length + 1 : 1};
  return streak.length >= PersistentAfter;
}

} // namespace

void nameSuspects(Fault &fault, const Blame &blame) {
  if (!blame.lanes)
    return;
  if (__builtin_popcount(blame.lanes) == 1)
    fault.lane = __builtin_ctz(blame.lanes);
  if (blame.multiprocessorOnes == ~blame.multiprocessorZeros)
    fault.multiprocessor = int(blame.multiprocessorOnes);

  std::lock_guard lock(__ckpt_gpu_shared()->mutex);
  Suspects &suspects = __ckpt_gpu_shared()->suspects[fault.device];
  bool isLane = extend(suspects.lane, fault.lane);
  bool isMultiprocessor = extend(suspects.multiprocessor, fault.multiprocessor);
  fault.persistent = isLane || isMultiprocessor;
  // A broken lane strikes on one multiprocessor or another, and the reverse.
  if (fault.persistent && !isLane)
    fault.lane = -1;
  if (fault.persistent && !isMultiprocessor)
    fault.multiprocessor = -1;
}

void warnOfPersistent(const Fault &fault) {
  std::lock_guard lock(__ckpt_gpu_shared()->mutex);
  if (std::exchange(__ckpt_gpu_shared()->suspects[fault.device].wasReported,
                    true))
    return;
  std::string unit = "device " + std::to_string(fault.device);
  if (fault.multiprocessor >= 0)
    unit = "multiprocessor " + std::to_string(fault.multiprocessor) + " of " +
           unit;
  if (fault.lane >= 0)
    unit = "lane " + std::to_string(fault.lane) + " of " + unit;
  std::fprintf(stderr,
               "ckpt: warning: %s is outvoted again and again, last in kernel "
               "'%s'; it may be broken\n",
               unit.c_str(), fault.name);
}

} // namespace ckpt::gpu::detail
