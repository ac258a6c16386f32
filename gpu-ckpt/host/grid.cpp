#include "grid.h"

#include "block.h"
#include "children.h"
#include "errors.h"
#include "faults.h"
#include "workers.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace ckpt::host {

thread_local const Place *currentPlace;

/// The workers that run fibres are limited, because each fibre's stack is two
/// mappings and a process may have 65,530.
constexpr unsigned MaxFibreWorkers = 16;
/// More shares even out the load, and fewer keep a core on neighbouring data.
constexpr uint64_t SharesPerWorker = 8;

static Entry bestEntry(const Kernel &kernel) {
#ifdef __x86_64__
  if (kernel.avx2Entry && __builtin_cpu_supports("avx2"))
    return kernel.avx2Entry;
#endif
  return kernel.entry;
}

static void runBlock(const Block &block) {
  switch (block.kernel.schedule) {
  case Schedule::Loop:
    return block.entry(block.arguments, &block.place, block.place.blockSize);
  case Schedule::Fibres:
    return runOnFibres(block);
  case Schedule::OneByOne:
    for (uint32_t i = 0; i < block.threadCount(); ++i) {
      Place place = block.placeOf(i);
      currentPlace = &place;
      block.runThread(place);
    }
  }
}

static void runBlocks(Block block, uint64_t first, uint64_t end) {
  uint32_t *at = block.place.block;
  const uint32_t *size = block.place.gridSize;
  at[0] = first % size[0];
  at[1] = first / size[0] % size[1];
  at[2] = first / size[0] / size[1];
  for (; first < end; ++first) {
    runBlock(block);
    for (int axis = 0; axis < 3 && ++at[axis] == size[axis]; ++axis)
      at[axis] = 0;
  }
}

bool Grid::hasValidShape() const {
  auto within = [](dim3 given, dim3 most) {
    return given.x - 1 < most.x && given.y - 1 < most.y && given.z - 1 < most.z;
  };
  return within(size, {0x7fffffff, 65535, 65535}) &&
         within(block, {1024, 1024, 64}) &&
         block.x * block.y * block.z <= MaxThreadsPerBlock;
}

bool Grid::fitsAtOnce() const {
  constexpr uint64_t MaxBlocks = 256, MaxFibres = MaxFibreWorkers * 1024;
  return blockCount() <= MaxBlocks &&
         blockCount() * block.x * block.y * block.z <= MaxFibres;
}

static void runOwnBlocks(const Kernel &kernel, const Grid &grid,
                         void **arguments, Children &children) {
  uint64_t blocks = grid.blockCount();
  uint64_t workers = std::min<uint64_t>(blocks, coreCount());
  if (kernel.schedule == Schedule::Fibres)
    workers = std::min<uint64_t>(workers, MaxFibreWorkers);
  uint64_t share =
      grid.isCooperative
          ? 1
          : std::max<uint64_t>(1, blocks / (workers * SharesPerWorker));

  uint32_t workspace[2] = {};
  Place place = {{},
                 {},
                 {grid.block.x, grid.block.y, grid.block.z},
                 {grid.size.x, grid.size.y, grid.size.z},
                 grid.dynamicShared,
                 grid.isCooperative ? workspace : nullptr};
  std::atomic<uint64_t> next = 0;
  auto work = [&] {
    currentChildren = &children;
    bool finished = runContained(kernel, [&] {
      for (uint64_t first; stickyError() == cudaSuccess &&
                           (first = next.fetch_add(share)) < blocks;)
        runBlocks({kernel, bestEntry(kernel), arguments, place}, first,
                  std::min(first + share, blocks));
    });
    if (!finished)
      abandonFibres();
  };
  if (!grid.isCooperative)
    return runShared(workers - 1, work);
  std::vector<std::thread> threads;
  while (threads.size() < blocks)
    threads.emplace_back(work);
  for (std::thread &thread : threads)
    thread.join();
}

void runGrid(const Kernel &kernel, const Grid &grid, void **arguments) {
  // A stack, since a chain of launches may be too long to recurse on.
  std::vector<ChildLaunch> waiting;
  auto run = [&](const Kernel &code, const Grid &shape, void **values) {
    Children children;
    runOwnBlocks(code, shape, values, children);
    for (auto *list : {&children.tailLaunches, &children.launches})
      std::move(list->rbegin(), list->rend(), std::back_inserter(waiting));
  };
  run(kernel, grid, arguments);
  while (!waiting.empty()) {
    ChildLaunch next = std::move(waiting.back());
    waiting.pop_back();
    run(*next.kernel, next.grid, next.arguments.data());
  }
}

} // namespace ckpt::host

const ckpt::host::Place *__ckpt_host_place() {
  return ckpt::host::currentPlace;
}
