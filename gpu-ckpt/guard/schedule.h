// A guard as a CUDA graph, so that the device decides on retries:
//
//   begin:     back up, checksum the inputs
//   WHILE again:
//     attempt: run, compare
//     IF they differ:
//       vote:  third run for dmr, vote, roll back if that failed
//     again = the vote failed, and retries are left
//   end:       checksum the inputs, and roll back if they changed
//
// Each of the four stages is captured into a graph of its own, and becomes a
// child node. So a body that fails never spoils the capture of a conditional
// node's body, and an executable graph can be given the stages of a later
// guard.
//
// With a log, the first attempt differs from the others, and comes before the
// loop.
#ifndef CKPT_GPU_GUARD_SCHEDULE_H
#define CKPT_GPU_GUARD_SCHEDULE_H

#include "log/logged.h"
#include "replicas.h"

namespace ckpt::gpu::detail {

/// Where a capturing stream will put its next node.
struct Frontier {
  explicit Frontier(Stream stream);
  /// Has \p stream put its next node here.
  void restore(Stream stream);

  cudaGraph_t graph = nullptr;
  std::vector<cudaGraphNode_t> nodes;
};

/// Adds the guard to what Options::stream is capturing.
void appendToCapture(Replicas &replicas, const Options &options);
void appendToCapture(Logged &logged, const Options &options);

/// Launches the guard on Options::stream.
void launchAsGraph(Replicas &replicas, const Options &options);

} // namespace ckpt::gpu::detail

#endif
