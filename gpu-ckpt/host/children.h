// The grids that a running grid launches. They wait until it has ended.
#ifndef CKPT_GPU_HOST_CHILDREN_H
#define CKPT_GPU_HOST_CHILDREN_H

#include "grid.h"

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace ckpt::host {

struct ChildLaunch {
  const Kernel *kernel;
  Grid grid;
  /// The arguments point into the buffer.
  std::shared_ptr<char> buffer;
  std::vector<void *> arguments;
};

struct Children {
  std::mutex mutex;
  /// The tail launches run after all the others, and after their children.
  std::vector<ChildLaunch> launches, tailLaunches;
  /// The last error of each thread that has one, by its block and its index.
  std::map<std::array<uint32_t, 6>, int> errors;
};

/// Those of the grid that this thread is running.
extern thread_local Children *currentChildren;

} // namespace ckpt::host

#endif
