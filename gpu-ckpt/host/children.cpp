#include "children.h"

#include <cstdlib>
#include <driver_types.h>

using namespace ckpt::host;

thread_local Children *ckpt::host::currentChildren;

static std::array<uint32_t, 6> identityOf(const Place &at) {
  return {at.block[0],  at.block[1],  at.block[2],
          at.thread[0], at.thread[1], at.thread[2]};
}

int __ckpt_host_launch_child(Place parent, const Child *child, Place shape,
                             char *parameters, bool isTail) {
  auto sizeOf = [](const uint32_t *size) {
    return dim3(size[0], size[1], size[2]);
  };
  ChildLaunch launch = {child->kernel,
                        {sizeOf(shape.gridSize), sizeOf(shape.blockSize),
                         shape.dynamicSharedBytes, false},
                        {parameters, std::free},
                        {}};
  for (size_t i = 0; i < child->kernel->argumentCount; ++i)
    launch.arguments.push_back(parameters + child->offsets[i]);

  Children &children = *currentChildren;
  std::lock_guard lock(children.mutex);
  if (!launch.grid.hasValidShape() || shape.dynamicSharedBytes > MaxSharedBytes)
    return children.errors[identityOf(parent)] = cudaErrorInvalidConfiguration;
  (isTail ? children.tailLaunches : children.launches)
      .push_back(std::move(launch));
  return cudaSuccess;
}

int __ckpt_host_child_error(Place thread, bool clears) {
  Children &children = *currentChildren;
  std::lock_guard lock(children.mutex);
  auto found = children.errors.find(identityOf(thread));
  if (found == children.errors.end())
    return cudaSuccess;
  int error = found->second;
  if (clears)
    children.errors.erase(found);
  return error;
}
