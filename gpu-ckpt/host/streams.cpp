#include "streams.h"

#include "abi.h"
#include "settings.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

struct CUstream_st {
  unsigned flags = cudaStreamDefault;
  int device = 0;
  bool isLegacy = false;
  ckpt::host::Mark end = {};
};

namespace ckpt::host {

thread_local int currentDevice;
thread_local cudaStreamCaptureMode threadCaptureMode =
    cudaStreamCaptureModeGlobal;

namespace {

using Lock = std::unique_lock<std::mutex>;

thread_local bool usesThreadStream;

struct Streams {
  std::mutex mutex;
  std::map<cudaStream_t, std::unique_ptr<CUstream_st>> all;
  cudaStream_t legacy[MaxDevices] = {};
  /// The last work of the destroyed streams of each device.
  Ticket orphans[MaxDevices];
  std::vector<std::shared_ptr<Capture>> captures;

  cudaStream_t create(unsigned flags, bool isLegacy = false) {
    auto *stream = new CUstream_st{flags, currentDevice, isLegacy};
    all[stream].reset(stream);
    return stream;
  }

  /// Returns null for a handle that is not valid.
  cudaStream_t resolve(cudaStream_t stream) {
    static thread_local cudaStream_t perThread[MaxDevices];
    bool isOwn = stream ? stream == cudaStreamPerThread : usesThreadStream;
    if (!isOwn && stream && stream != cudaStreamLegacy)
      return all.count(stream) ? stream : nullptr;
    cudaStream_t &known = (isOwn ? perThread : legacy)[currentDevice];
    return all.count(known) ? known : known = create(cudaStreamDefault, !isOwn);
  }

  /// Returns the work that new work on \p stream follows. The legacy stream and
  /// the blocking streams of its device wait for one another, which they cannot
  /// do while one is capturing.
  cudaError_t findEarlier(const CUstream_st &stream, Tickets &earlier) {
    earlier.push_back(stream.end.ticket);
    if (stream.flags & cudaStreamNonBlocking)
      return cudaSuccess;
    for (const auto &[handle, other] : all) {
      if (other->device != stream.device ||
          stream.isLegacy == other->isLegacy ||
          other->flags & cudaStreamNonBlocking)
        continue;
      if (other->end.isCaptured()) {
        other->end.capture->isInvalid = true;
        return cudaErrorStreamCaptureImplicit;
      }
      earlier.push_back(other->end.ticket);
    }
    if (stream.isLegacy)
      earlier.push_back(orphans[stream.device]);
    return cudaSuccess;
  }
};

Streams &streams() { return forever<Streams>(); }

/// Calls body(stream, lock) if the handle is valid.
template <class Body> cudaError_t withStream(cudaStream_t handle, Body body) {
  Lock lock(streams().mutex);
  cudaStream_t stream = streams().resolve(handle);
  return stream ? body(*stream, lock) : cudaErrorInvalidResourceHandle;
}

cudaError_t invalidate(Capture &capture, cudaError_t error) {
  capture.isInvalid = true;
  return error;
}

void remove(Nodes &from, const Nodes &nodes) {
  for (cudaGraphNode_t node : nodes)
    from.erase(std::remove(from.begin(), from.end(), node), from.end());
}

void unite(Nodes &into, const Nodes &nodes) {
  remove(into, nodes);
  into.insert(into.end(), nodes.begin(), nodes.end());
}

cudaError_t capture(Mark &end, Task task) {
  Capture &capture = *end.capture;
  if (capture.isInvalid)
    return cudaErrorStreamCaptureInvalidated;
  if (capture.graph->isConditionalBody && !isAllowedInBody(task.type))
    return isStrict() ? invalidate(capture, cudaErrorNotSupported)
                      : cudaErrorNotSupported;
  remove(capture.loose, end.nodes);
  end.nodes = {
      capture.graph->add(std::move(task), end.nodes.data(), end.nodes.size())};
  unite(capture.loose, end.nodes);
  return cudaSuccess;
}

cudaError_t append(CUstream_st &stream, Lock &lock, Task task,
                   Tickets earlier) {
  if (cudaError_t error = streams().findEarlier(stream, earlier))
    return error;
  Work work = [work = std::move(task.work)] {
    if (work && stickyError() == cudaSuccess)
      work();
  };
  if (!isStrict()) {
    lock.unlock();
    work();
    return cudaSuccess;
  }
  stream.end.ticket = enqueue(std::move(work), std::move(earlier),
                              task.type == cudaGraphNodeTypeHost);
  lock.unlock();
  advanceAtRandom();
  return cudaSuccess;
}

template <class Forbids> cudaError_t checkCaptures(Forbids forbids) {
  Lock lock(streams().mutex);
  cudaError_t error = cudaSuccess;
  for (const std::shared_ptr<Capture> &capture : streams().captures)
    if (forbids(*capture)) {
      capture->isInvalid |= isStrict();
      error = cudaErrorStreamCaptureUnsupported;
    }
  return error;
}

} // namespace

cudaStream_t createStream(unsigned flags) {
  Lock lock(streams().mutex);
  return streams().create(flags);
}

bool destroyStream(cudaStream_t stream) {
  Lock lock(streams().mutex);
  if (!streams().all.count(stream))
    return false;
  Ticket &orphans = streams().orphans[stream->device];
  orphans = enqueue([] {}, {orphans, stream->end.ticket}, false);
  return streams().all.erase(stream);
}

static CUstream_st copyOf(cudaStream_t handle) {
  CUstream_st copy;
  withStream(handle, [&](CUstream_st &stream, Lock &) {
    return copy = stream, cudaSuccess;
  });
  return copy;
}

unsigned flagsOf(cudaStream_t stream) { return copyOf(stream).flags; }
int deviceOf(cudaStream_t stream) { return copyOf(stream).device; }
Mark markOf(cudaStream_t stream) { return copyOf(stream).end; }

cudaError_t submit(cudaStream_t handle, Task task) {
  return withStream(handle, [&](CUstream_st &stream, Lock &lock) {
    return stream.end.isCaptured() ? capture(stream.end, std::move(task))
                                   : append(stream, lock, std::move(task), {});
  });
}

cudaError_t waitForMark(cudaStream_t handle, const Mark &mark) {
  return withStream(handle, [&](CUstream_st &stream, Lock &lock) {
    Mark &end = stream.end;
    if (!mark.isCaptured() && !end.isCaptured())
      return append(stream, lock, {cudaGraphNodeTypeEmpty, {}}, {mark.ticket});
    if (stream.isLegacy)
      return invalidate(*mark.capture, cudaErrorStreamCaptureImplicit);
    if (!mark.isCaptured())
      return mark.ticket
                 ? invalidate(*end.capture, cudaErrorStreamCaptureIsolation)
                 : cudaSuccess;
    if (end.isCaptured() && end.capture != mark.capture)
      return invalidate(*end.capture, cudaErrorStreamCaptureMerge);
    if (!end.isCaptured())
      end = {end.ticket, mark.capture, {}};
    unite(end.nodes, mark.nodes);
    return cudaSuccess;
  });
}

cudaError_t synchronize(cudaStream_t handle, bool waits) {
  if (cudaError_t error = isStrict() ? checkNotCapturing() : cudaSuccess)
    return error;
  return withStream(handle, [&](CUstream_st &stream, Lock &lock) {
    if (stream.end.isCaptured())
      return invalidate(*stream.end.capture, cudaErrorStreamCaptureUnsupported);
    Tickets earlier = {stream.end.ticket};
    if (cudaError_t error = stream.isLegacy
                                ? streams().findEarlier(stream, earlier)
                                : cudaSuccess)
      return error;
    lock.unlock();
    if (!waits && !std::all_of(earlier.begin(), earlier.end(), poll))
      return cudaErrorNotReady;
    waitFor(earlier);
    return stickyError();
  });
}

void waitForDevice() {
  Lock lock(streams().mutex);
  Tickets all = {streams().orphans[currentDevice]};
  for (const auto &[handle, stream] : streams().all)
    if (stream->device == currentDevice)
      all.push_back(stream->end.ticket);
  lock.unlock();
  waitFor(all);
}

void resetStreams() {
  Lock lock(streams().mutex);
  auto &all = streams().all;
  // The streams are leaked, so that no later one has the same handle.
  for (auto at = all.begin(); isStrict() && at != all.end();)
    if (at->second->device == currentDevice && at->second.release())
      at = all.erase(at);
    else
      ++at;
}

cudaError_t beginCapture(cudaStream_t handle, cudaGraph_t graph, Nodes after,
                         cudaStreamCaptureMode mode) {
  static unsigned long long lastId;
  return withStream(handle, [&](CUstream_st &stream, Lock &) {
    if (stream.isLegacy)
      return cudaErrorStreamCaptureUnsupported;
    if (stream.end.isCaptured())
      return cudaErrorIllegalState;
    stream.end.nodes = std::move(after);
    stream.end.capture = streams().captures.emplace_back(
        new Capture{graph ? graph : new CUgraph_st, &stream, ++lastId, !graph,
                    mode, std::this_thread::get_id()});
    return cudaSuccess;
  });
}

cudaError_t endCapture(cudaStream_t handle, cudaGraph_t *graph) {
  return withStream(handle, [&](CUstream_st &stream, Lock &lock) {
    std::shared_ptr<Capture> capture = stream.end.capture;
    if (!stream.end.isCaptured())
      return cudaErrorIllegalState;
    if (capture->origin != &stream)
      return cudaErrorStreamCaptureUnmatched;
    if (isStrict() && capture->mode != cudaStreamCaptureModeRelaxed &&
        capture->thread != std::this_thread::get_id())
      return cudaErrorStreamCaptureWrongThread;
    capture->isActive = false;
    auto &active = streams().captures;
    active.erase(std::find(active.begin(), active.end(), capture));
    remove(capture->loose, stream.end.nodes);
    lock.unlock();

    capture->graph->checkNotFreed();
    cudaError_t error = capture->isInvalid ? cudaErrorStreamCaptureInvalidated
                        : isStrict() && !capture->loose.empty()
                            ? cudaErrorStreamCaptureUnjoined
                            : cudaSuccess;
    if (graph)
      *graph = error ? nullptr : capture->graph;
    if (capture->ownsGraph && (error || !graph))
      delete capture->graph;
    else
      capture->graph->isFreed = error && isStrict();
    return error ? error : stickyError();
  });
}

cudaError_t setDependencies(cudaStream_t handle, const Nodes &nodes,
                            bool adds) {
  return withStream(handle, [&](CUstream_st &stream, Lock &) {
    Mark &end = stream.end;
    if (!end.isCaptured())
      return cudaErrorIllegalState;
    // A node that is dropped in this way need not be joined.
    if (!adds)
      remove(end.capture->loose, std::exchange(end.nodes, {}));
    unite(end.nodes, nodes);
    return cudaSuccess;
  });
}

cudaError_t checkNotCapturing() {
  return checkCaptures([](const Capture &capture) {
    if (threadCaptureMode == cudaStreamCaptureModeRelaxed)
      return false;
    if (capture.thread == std::this_thread::get_id())
      return capture.mode != cudaStreamCaptureModeRelaxed;
    return isStrict() && capture.mode == cudaStreamCaptureModeGlobal &&
           threadCaptureMode == cudaStreamCaptureModeGlobal;
  });
}

cudaError_t checkDeviceNotCapturing() {
  if (cudaError_t error = checkNotCapturing())
    return error;
  return checkCaptures([](const Capture &capture) {
    return isStrict() && capture.origin->device == currentDevice;
  });
}

} // namespace ckpt::host

void __ckpt_host_use_thread_stream(int isOn) {
  ckpt::host::usesThreadStream = isOn;
}
