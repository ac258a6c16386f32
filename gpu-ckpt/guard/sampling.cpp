#include "sampling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

namespace ckpt::gpu::detail {
namespace {

struct Cursor {
  uint64_t next = 0;
  /// How many parts have been checked beyond the fraction. It is under one.
  double ahead = 0;
};

} // namespace

Sample nextSample(const abi::Launch &launch, uint32_t parts, bool isCaptured) {
  if (launch.sample == 1)
    return {0, parts};
  using Site = std::tuple<const void *, const char *, uint32_t>;
  static std::mutex mutex;
  static auto *cursors = new std::map<Site, Cursor>;
  std::lock_guard lock(mutex);
  Cursor &cursor = (*cursors)[{launch.kernel, launch.file, launch.line}];

  // Rounding must not make 20 times 0.05 more than one.
  constexpr double Slack = 1e-9;
  double due = launch.sample * parts - cursor.ahead;
  double count = std::clamp<double>(std::ceil(due - Slack),
                                    isCaptured || cursor.next == 0, parts);
  cursor.ahead = isCaptured ? 0 : count - due;
  Sample sample = {uint32_t(cursor.next % parts), uint32_t(count)};
  cursor.next += sample.count;
  return sample;
}

} // namespace ckpt::gpu::detail
