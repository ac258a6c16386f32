// Counts the results of each thread of a launch. A kernel's results are
// numbered launch by launch and thread by thread, so a running sum of those
// counts turns a number into a Place.

#include "runtime.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>
#include <sys/mman.h>
#include <vector>

namespace ckpt::inject {
namespace {

struct Counts {
  const Kernel *kernel;
  uint64_t launch, threads;
  uint64_t *ofThread;
  bool isRepetition;

  /// Each thread's Work follows the counts.
  size_t bytes() const { return threads * (sizeof *ofThread + sizeof(Work)); }
  Work *workAfter(uint64_t *counts) const {
    return reinterpret_cast<Work *>(counts + threads);
  }
};

void addToTotals(const Counts &counts) {
  uint64_t total = std::accumulate(
      counts.ofThread, counts.ofThread + counts.threads, uint64_t(0));
  uint64_t first = recordOf(*counts.kernel).results.fetch_add(total);
  if (!counts.isRepetition)
    recordOf(*counts.kernel).ownResults += total;
  Work sum = std::accumulate(counts.workAfter(counts.ofThread),
                             counts.workAfter(counts.ofThread) + counts.threads,
                             Work(), [](Work a, Work b) -> Work {
                               return {a.instructions + b.instructions,
                                       a.globalBytes + b.globalBytes};
                             });
  recordOf(*counts.kernel).instructions += sum.instructions;
  recordOf(*counts.kernel).globalBytes += sum.globalBytes;

  Query *begin = channel()->queries(), *end = begin + channel()->queryCount;
  uint64_t id = counts.kernel->id, thread = 0;
  end = std::lower_bound(begin, end, Query{id, first + total, {}});
  for (Query *query = std::lower_bound(begin, end, Query{id, first, {}});
       query != end; ++query) {
    while (query->index >= first + counts.ofThread[thread])
      first += counts.ofThread[thread++];
    query->place = {counts.launch, thread, query->index - first};
  }
}

/// Puts off counting a captured launch, since its graph may be replayed until
/// the program ends.
void addToTotalsAtExit(const Counts &counts) {
  static std::mutex mutex;
  static auto *captured = new std::vector<Counts>;
  std::lock_guard lock(mutex);
  if (captured->empty())
    std::atexit([] {
      cudaDeviceSynchronize();
      std::for_each(captured->begin(), captured->end(), addToTotals);
    });
  captured->push_back(counts);
}

} // namespace

cudaError_t countLaunch(const Launch &launch) {
  Counts counts = {&launch.kernel, recordOf(launch.kernel).launches++,
                   launch.blockCount() * launch.blockSize(), nullptr,
                   isRepeating()};
  // This is the host's memory, so it outlives a reset of the device.
  void *memory = mmap(nullptr, counts.bytes(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    giveUp("allocate a counter for each thread", std::strerror(errno));
  counts.ofThread = static_cast<uint64_t *>(memory);

  Order order = {};
  order.lastBlock = UINT64_MAX;
  order.counts = static_cast<uint64_t *>(mapped(memory, counts.bytes()));
  if (order.counts && channel()->queryCount == 0)
    order.work = counts.workAfter(order.counts);
  cudaError_t status =
      order.counts ? launch.runInjectable(order) : launch.runPlain();
  if (status == cudaSuccess && launch.isCaptured()) {
    addToTotalsAtExit(counts);
    return status;
  }
  if (status == cudaSuccess)
    cudaStreamSynchronize(launch.how.stream);
  addToTotals(counts);
  if (order.counts)
    cudaHostUnregister(memory);
  munmap(memory, counts.bytes());
  return status;
}

} // namespace ckpt::inject
