// Streams, and their capture into graphs.
#ifndef CKPT_GPU_HOST_STREAMS_H
#define CKPT_GPU_HOST_STREAMS_H

#include "graph.h"

#include <thread>

namespace ckpt::host {

using Nodes = std::vector<cudaGraphNode_t>;

struct Capture {
  cudaGraph_t graph;
  cudaStream_t origin;
  unsigned long long id;
  bool ownsGraph;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  /// The captured nodes that the origin must come to depend on.
  Nodes loose = {};
  bool isActive = true, isInvalid = false;
};

/// A point in a stream, as an event records it.
struct Mark {
  Ticket ticket;
  std::shared_ptr<Capture> capture;
  Nodes nodes;

  bool isCaptured() const { return capture && capture->isActive; }
};

extern thread_local int currentDevice;
extern thread_local cudaStreamCaptureMode threadCaptureMode;

cudaStream_t createStream(unsigned flags);
/// Returns false if \p stream is not one that was created.
bool destroyStream(cudaStream_t stream);
unsigned flagsOf(cudaStream_t stream);
int deviceOf(cudaStream_t stream);
/// Returns the end of \p stream.
Mark markOf(cudaStream_t stream);

cudaError_t submit(cudaStream_t stream, Task task);
cudaError_t waitForMark(cudaStream_t stream, const Mark &mark);
/// Fails, and invalidates the capture, if the host may not wait for \p stream.
/// Unless it \p waits, it fails if work is left.
cudaError_t synchronize(cudaStream_t stream, bool waits = true);
void waitForDevice();
/// Destroys the streams of the current device.
void resetStreams();

cudaError_t beginCapture(cudaStream_t stream, cudaGraph_t graph, Nodes after,
                         cudaStreamCaptureMode mode);
cudaError_t endCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t setDependencies(cudaStream_t stream, const Nodes &nodes, bool adds);

/// Fails if a capture forbids this thread such calls as cudaMalloc. In strict
/// mode it then invalidates that capture.
cudaError_t checkNotCapturing();
/// The same for a call that waits for all streams, which no mode allows.
cudaError_t checkDeviceNotCapturing();

} // namespace ckpt::host

#endif
