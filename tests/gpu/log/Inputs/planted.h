// Plants faults in the executions of a logged launch, by changing the kernel's
// first argument. Link with --wrap=cudaLaunchKernelExC.
#pragma once
#include "../../guard/Inputs/support.h"

#include <cstring>
#include <utility>

/// The thread `victim` flips these bits of what it stores, and of where.
struct Bug {
  unsigned victim = 0, value = 0, index = 0;

  __device__ unsigned inValue(unsigned thread) const {
    return thread == victim ? value : 0;
  }
  __device__ unsigned inIndex(unsigned thread) const {
    return thread == victim ? index : 0;
  }
};

/// The bugs of the next launches, in order.
inline std::vector<Bug> bugs;

extern "C" cudaError_t __real_cudaLaunchKernelExC(const cudaLaunchConfig_t *,
                                                  const void *, void **);
// NOLINTNEXTLINE(misc-definitions-in-headers): only the linker refers to it.
extern "C" cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *how,
                                                  const void *kernel,
                                                  void **arguments) {
  if (bugs.empty())
    return __real_cudaLaunchKernelExC(how, kernel, arguments);
  Bug bug = bugs.front();
  bugs.erase(bugs.begin());
  void *given = std::exchange(arguments[0], &bug);
  cudaError_t result = __real_cudaLaunchKernelExC(how, kernel, arguments);
  arguments[0] = given;
  return result;
}

/// What the guards have reported since the last call of this.
struct Seen {
  Counters counted = {};
  std::vector<Fault> faults;
  Status status = Status::ok;

  bool is(unsigned executions, unsigned rollbacks, unsigned corrected) const {
    return counted.executions == executions && counted.rollbacks == rollbacks &&
           counted.corrected == corrected;
  }
  bool isClean(unsigned executions = 2) const {
    return is(executions, 0, 0) && faults.empty() && status == Status::ok;
  }
};

inline Seen seen() {
  static Seen since;
  static Counters before;
  set_fault_callback([](const Fault &f) { since.faults.push_back(f); });
  set_failure_handler([](const Failure &f) {
    since.status = f.report.status;
    if (f.report.status != Status::no_majority)
      fprintf(stderr, "%s\n", f.report.message.c_str());
  });
  CUDA(cudaDeviceSynchronize());
  bugs.clear();
  Counters now = counters(), then = std::exchange(before, now);
  since.counted = {
      now.executions - then.executions, now.rollbacks - then.rollbacks,
      now.corrected - then.corrected, now.backup_bytes - then.backup_bytes};
  return std::exchange(since, {});
}

/// Runs `launch`, which is given a stream: at once, or in a graph that is then
/// launched `replays` times.
template <class Launch> void run(unsigned replays, Launch launch) {
  OwnStream stream;
  if (replays == 0) {
    launch(stream);
  } else {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t instance = nullptr;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(stream);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&instance, graph, 0));
    for (; replays; --replays)
      CUDA(cudaGraphLaunch(instance, stream));
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaGraphExecDestroy(instance));
    CUDA(cudaGraphDestroy(graph));
  }
  CUDA(cudaStreamSynchronize(stream));
}
