// The CUDA calls for streams and events.

#include "streams.h"

#include <chrono>
#include <optional>

using namespace ckpt::host;
using Clock = std::chrono::steady_clock;

struct CUevent_st {
  unsigned flags;
  std::optional<Clock::time_point> time;
  /// A stream that waits for the event joins this.
  std::shared_ptr<Capture> capture;

  bool isCaptured() const { return capture && capture->isActive; }
};

template <class Body>
static cudaError_t withEvent(cudaEvent_t event, Body body) {
  return apiCall(
      [&] { return event ? body() : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  return answer(stream, createStream(flags));
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags,
                                         int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return report(destroyStream(stream) ? stickyError()
                                      : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  return answer(flags, flagsOf(stream));
}
cudaError_t cudaStreamGetPriority(cudaStream_t, int *priority) {
  return answer(priority, 0);
}
cudaError_t cudaStreamGetDevice(cudaStream_t, int *device) {
  return answer(device, 0);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return apiCall([&] { return synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return cudaStreamSynchronize(stream);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                               void *data) {
  return apiCall([&] {
    std::shared_ptr<Capture> capture = captureOf(stream);
    if (capture && capture->graph->isConditionalBody)
      return cudaErrorNotSupported;
    return submit(stream, [=] { function(data); });
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                  cudaStreamCallback_t callback, void *data,
                                  unsigned) {
  cudaError_t error = synchronize(stream);
  if (!error)
    callback(stream, stickyError(), data);
  return report(error);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return apiCall([&] {
    return event ? answer(event, new CUevent_st{flags, {}, {}})
                 : cudaErrorInvalidValue;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  cudaError_t result = withEvent(event, [] { return cudaSuccess; });
  delete event;
  return result;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return withEvent(event, [&] {
    event->capture = captureOf(stream);
    return event->capture ? cudaSuccess
                          : submit(stream, [=] { event->time = Clock::now(); });
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned) {
  return withEvent(event, [&] {
    if (event->isCaptured() && !joinCapture(stream, event->capture))
      return cudaErrorStreamCaptureImplicit;
    return submit(stream, [] {});
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return withEvent(event, [&] {
    return event->isCaptured() ? synchronize(event->capture->origin)
                               : cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return cudaEventSynchronize(event);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start,
                                 cudaEvent_t end) {
  if (!start || !end || !start->time || !end->time ||
      ((start->flags | end->flags) & cudaEventDisableTiming))
    return report(cudaErrorInvalidResourceHandle);
  return answer(milliseconds, std::chrono::duration<float, std::milli>(
                                  *end->time - *start->time)
                                  .count());
}
