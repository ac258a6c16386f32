// Decides whether a launch can be guarded by its kernel's logging clone.
#ifndef CKPT_GPU_GUARD_LOG_FIT_H
#define CKPT_GPU_GUARD_LOG_FIT_H

#include "../extents.h"
#include "voting.h"

#include <optional>

namespace ckpt::gpu::detail {

/// The sizes of a logged launch.
struct Fit {
  uint32_t blocks, threads;
  /// The words of the log that one thread can need.
  uint32_t room;
  /// Whether the launch reads nothing that it has written, and so can run dry.
  bool canRunDry;
  /// Whether it may load anything that it stores, and so may have a race.
  bool mayRace;
  log::Window windows[log::WindowCount];
  unsigned char elementSizes[log::WindowCount];

  uint32_t cloneThreads() const {
    return (threads + log::WarpSize - 1) / log::WarpSize * log::WarpSize;
  }
  uint64_t logWords() const { return uint64_t(room) * threads; }
  size_t logBytes() const {
    return logWords() * sizeof(uint32_t) * (blocks + Third);
  }
  /// Returns the size of a table that holds all that the executions change.
  size_t slotCount() const;
};

/// Returns nothing if the launch must be guarded by copies. That is an Error if
/// CKPT_GPU_GUARD insists on the log.
std::optional<Fit> fitOf(const abi::Launch &launch, const Extents &extents,
                         bool isCaptured);

/// Throws that Error, if it is one. Otherwise it warns, once for each kernel
/// that has a clone.
void allowCopies(const abi::Launch &launch, const char *reason);

} // namespace ckpt::gpu::detail

#endif
