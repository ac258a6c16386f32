// Streams and graphs. Work runs at once, in the thread that submits it, which
// is one of the orders that CUDA allows. Under capture it is put in a list
// instead.
#ifndef CKPT_GPU_HOST_STREAMS_H
#define CKPT_GPU_HOST_STREAMS_H

#include "errors.h"

#include <functional>
#include <memory>
#include <vector>

namespace ckpt::host {
using Work = std::function<void()>;
} // namespace ckpt::host

/// A node is added after those that it depends on, so the list is a valid
/// order.
struct CUgraph_st {
  std::vector<ckpt::host::Work> nodes;
  /// Runs at the start of each launch.
  std::vector<ckpt::host::Work> setUp;
  /// Lives as long as the graph, or anything instantiated from it.
  std::vector<std::shared_ptr<void>> owned;
  bool isConditionalBody = false;

  void run() const;
};

namespace ckpt::host {

struct Capture {
  cudaGraph_t graph;
  cudaStream_t origin;
  unsigned long long id;
  bool ownsGraph;
  bool isRelaxed;
  bool isActive = true, isInvalid = false;
};

/// The capture that \p stream is in, or null.
std::shared_ptr<Capture> captureOf(cudaStream_t stream);
/// Returns false for a stream that cannot capture.
bool joinCapture(cudaStream_t stream, std::shared_ptr<Capture> capture);

cudaStream_t createStream(unsigned flags);
/// Returns false if \p stream is not one that was created.
bool destroyStream(cudaStream_t stream);
unsigned flagsOf(cudaStream_t stream);

cudaError_t submit(cudaStream_t stream, Work work);
/// Fails, and ends the capture, if the host may not wait for \p stream.
cudaError_t synchronize(cudaStream_t stream);

/// How many captures that forbid calls such as cudaMalloc this thread has
/// begun.
extern thread_local int strictCaptures;
extern thread_local cudaStreamCaptureMode threadCaptureMode;

inline cudaError_t checkNotCapturing() {
  return strictCaptures > 0 && threadCaptureMode != cudaStreamCaptureModeRelaxed
             ? cudaErrorStreamCaptureUnsupported
             : cudaSuccess;
}

} // namespace ckpt::host

#endif
