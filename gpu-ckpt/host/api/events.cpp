// The CUDA calls for streams and events.

#include "settings.h"
#include "streams.h"

#include <chrono>
#include <optional>

using namespace ckpt::host;
using Clock = std::chrono::steady_clock;
using Time = std::optional<Clock::time_point>;

struct CUevent_st {
  unsigned flags;
  Mark mark = {};
  /// The work that sets this may outlive the event.
  std::shared_ptr<Time> time = std::make_shared<Time>();
};

template <class Body>
static cudaError_t withEvent(cudaEvent_t event, Body body,
                             CallName name = __builtin_FUNCTION()) {
  return apiCall(
      [&] { return event ? body() : cudaErrorInvalidResourceHandle; }, name);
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
  return destroyStream(stream) ? nothingToDo()
                               : report(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
  return answer(flags, flagsOf(stream));
}
cudaError_t cudaStreamGetPriority(cudaStream_t, int *priority) {
  return answer(priority, 0);
}
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) {
  return answer(device, deviceOf(stream));
}
cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID,
                                   const cudaStreamAttrValue *) {
  return nothingToDo();
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void *, size_t, unsigned) {
  return nothingToDo();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return apiCall([&] { return synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return apiCall([&] { return synchronize(stream, /*waits=*/false); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                               void *data) {
  return apiCall([&] {
    return submit(stream, {cudaGraphNodeTypeHost, [=] { function(data); }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                  cudaStreamCallback_t callback, void *data,
                                  unsigned) {
  unsigned flags;
  if (cudaError_t error = cudaStreamGetFlags(stream, &flags))
    return error;
  if (markOf(stream).isCaptured())
    return report(synchronize(stream));
  // Unlike a host function, a callback is told of an error.
  Work call = [=] { callback(stream, stickyError(), data); };
  Ticket ticket = enqueue(call, {markOf(stream).ticket}, /*mayBlock=*/true);
  // The callback may have run by now, and had the stream destroyed.
  waitForMark(stream, {ticket, {}, {}});
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  return apiCall([&] {
    return event ? (*event = new CUevent_st{flags}, cudaSuccess)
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

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream,
                                     unsigned flags) {
  return withEvent(event, [&] {
    bool isExternal = flags & cudaEventRecordExternal;
    cudaError_t error = cudaSuccess;
    if (isExternal || !markOf(stream).isCaptured())
      error = submit(stream, {cudaGraphNodeTypeEventRecord,
                              [time = event->time] { *time = Clock::now(); }});
    event->mark = isExternal ? Mark() : markOf(stream);
    // See cudaIpcGetEventHandle.
    if (event->flags & cudaEventInterprocess)
      waitFor({event->mark.ticket});
    return error;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned) {
  return withEvent(event, [&] { return waitForMark(stream, event->mark); });
}

static cudaError_t checkWait(const Mark &mark) {
  if (!mark.isCaptured())
    return isStrict() ? checkNotCapturing() : cudaSuccess;
  mark.capture->isInvalid = true;
  return cudaErrorCapturedEvent;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return withEvent(event, [&] {
    if (cudaError_t error = checkWait(event->mark))
      return error;
    waitFor({event->mark.ticket});
    return stickyError();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return withEvent(event, [&] {
    cudaError_t error = checkWait(event->mark);
    return error || poll(event->mark.ticket) ? error : cudaErrorNotReady;
  });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start,
                                 cudaEvent_t end) {
  if (start && end && !(poll(start->mark.ticket) && poll(end->mark.ticket)))
    return cudaErrorNotReady;
  Time from = start ? *start->time : Time(), to = end ? *end->time : Time();
  if (!from || !to || ((start->flags | end->flags) & cudaEventDisableTiming))
    return report(cudaErrorInvalidResourceHandle);
  return answer(milliseconds,
                std::chrono::duration<float, std::milli>(*to - *from).count());
}
