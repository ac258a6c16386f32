// Runs a kernel: its blocks are shared out among the cores.
#ifndef CKPT_GPU_HOST_GRID_H
#define CKPT_GPU_HOST_GRID_H

#include "abi.h"

#include <vector_types.h>

namespace ckpt::host {

constexpr unsigned MaxThreadsPerBlock = 1024;

struct Grid {
  dim3 size, block;
  size_t dynamicShared;
  /// Whether all the blocks must run at once, each on a thread of its own.
  bool isCooperative;

  uint64_t blockCount() const { return uint64_t(size.x) * size.y * size.z; }
  bool hasValidShape() const;
  bool fitsAtOnce() const;
};

/// Runs every block of the grid, and then the grids that it has launched. A
/// crash in one becomes the sticky error.
void runGrid(const Kernel &kernel, const Grid &grid, void **arguments);

} // namespace ckpt::host

#endif
