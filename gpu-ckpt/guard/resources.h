// Owners of the CUDA objects that a guard uses.
#ifndef CKPT_GPU_GUARD_RESOURCES_H
#define CKPT_GPU_GUARD_RESOURCES_H

#include "kernels.h"

namespace ckpt::gpu::detail {

template <auto destroy> struct Destroyer {
  template <class T> void operator()(T *handle) const { destroy(handle); }
};
template <class Handle, auto destroy>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using OwnedExecutable = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;

/// Returns a stream that does not wait for the legacy stream.
OwnedStream makeStream();
OwnedEvent makeEvent();
OwnedGraph makeGraph();

/// Device memory, allocated and freed in the order of a stream. It comes from a
/// pool of the library's own, which keeps it for the next guard.
class Scratch {
public:
  Scratch(size_t bytes, Stream stream);
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  char *data() const { return static_cast<char *>(memory); }

private:
  void *memory = nullptr;
  Stream stream;
};

/// Pinned host memory, which the device fills without blocking the host. Giving
/// it back makes no CUDA call, so CUDA's own threads may do that.
void giveBack(Progress *mailbox);
using Mailbox = Owned<Progress *, giveBack>;
Mailbox takeMailbox();

/// While it lives, this thread may make calls that a capture would forbid.
class RelaxedCapture {
public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }

private:
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
};

} // namespace ckpt::gpu::detail

#endif
