// Times plain kernels, and follows what guards do. A launch outside a guard is
// timed by events. A guard is timed whole, since it waits for its vote, and its
// time is shared among the launches in it. What is done only once, such as
// loading a kernel or making a pool, is not counted.

#include "runtime.h"

#include "../guard/log/abi.h"
#include "../guard/observer.h"

#include <cassert>
#include <chrono>
#include <cstring>
#include <vector>

namespace ckpt::inject {
namespace {

using Clock = std::chrono::steady_clock;

/// The outermost guard that this thread is in.
struct OpenGuard {
  unsigned depth = 0;
  Clock::time_point start, setUpStart;
  bool isRepeating = false;
  /// The kernels that the guard has launched. The vector is on the heap, since
  /// a static destructor may run a guard after this thread's variables are
  /// destroyed.
  std::vector<KernelRecord *> *launched = nullptr;
  KernelRecord *timed = nullptr;
};
thread_local OpenGuard guard;

void beginGuard() {
  if (guard.depth++ != 0)
    return;
  guard.launched = new std::vector<KernelRecord *>;
  guard.start = Clock::now();
}

void endGuard() {
  assert(guard.depth > 0);
  if (--guard.depth != 0)
    return;
  std::chrono::nanoseconds taken = Clock::now() - guard.start;
  for (KernelRecord *record : *guard.launched)
    record->nanoseconds += taken.count() / guard.launched->size();
  delete guard.launched;
  guard = {};
}

void beginSetUp() { guard.setUpStart = Clock::now(); }
void endSetUp() { guard.start += Clock::now() - guard.setUpStart; }

void noteTrouble(Counter &counter) {
  ++counter;
  if (guard.timed)
    guard.timed->timingGuardFailed = 1;
}

cudaError_t timeByEvents(const Launch &launch, KernelRecord &record) {
  cudaEvent_t start = nullptr, end = nullptr;
  if (cudaEventCreate(&start) != cudaSuccess ||
      cudaEventCreate(&end) != cudaSuccess)
    return launch.runPlain();
  cudaEventRecord(start, launch.how.stream);
  cudaError_t status = launch.runPlain();
  cudaEventRecord(end, launch.how.stream);
  if (float milliseconds = 0;
      cudaEventSynchronize(end) == cudaSuccess &&
      cudaEventElapsedTime(&milliseconds, start, end) == cudaSuccess)
    record.nanoseconds += uint64_t(milliseconds * 1e6);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  return status;
}

} // namespace

bool isRepeating() { return guard.isRepeating; }

cudaError_t timeLaunch(const Launch &launch) {
  // This loads the kernel, which its first launch would otherwise do.
  cudaFuncAttributes attributes;
  beginSetUp();
  cudaFuncGetAttributes(&attributes, launch.kernel.plain);
  endSetUp();
  if (std::strncmp(launch.kernel.symbol, GuardSymbolPrefix,
                   std::strlen(GuardSymbolPrefix)) == 0)
    return launch.runPlain();
  KernelRecord &record = recordOf(launch.kernel);
  ++record.launches;
  record.guardedLaunches += guard.depth != 0;
  if (launch.kernel.isLogClone) {
    const auto &order = *static_cast<const gpu::log::Order *>(
        launch.arguments[launch.kernel.argumentCount - 1]);
    ++record.loggedLaunches;
    record.dryLaunches += order.isDry;
  }
  if (launch.isCaptured())
    ++record.capturedLaunches;
  else if (guard.depth != 0)
    guard.launched->push_back(&record);
  else
    return timeByEvents(launch, record);
  return launch.runPlain();
}

} // namespace ckpt::inject

using namespace ckpt::inject;
using ckpt::gpu::detail::GuardEvent;

void __ckpt_gpu_observe(GuardEvent event) {
  if (!channel())
    return;
  switch (event) {
  case GuardEvent::begin:
    return beginGuard();
  case GuardEvent::end:
    return endGuard();
  case GuardEvent::repeat:
  case GuardEvent::own:
    guard.isRepeating = event == GuardEvent::repeat;
    return;
  case GuardEvent::beginSetUp:
    return beginSetUp();
  case GuardEvent::endSetUp:
    return endSetUp();
  case GuardEvent::dissent:
    return noteTrouble(channel()->dissents);
  case GuardEvent::failure:
    return noteTrouble(channel()->failures);
  }
}

uint32_t __ckpt_inject_rehearsal(const void *handle) {
  const Kernel *kernel = channel() && channel()->timingGuard && guard.depth == 0
                             ? findKernel(handle)
                             : nullptr;
  if (!kernel || recordOf(*kernel).skipsTimingGuard)
    return 0;
  guard.timed = &recordOf(*kernel);
  return channel()->timingGuard;
}
