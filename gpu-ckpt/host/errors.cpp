#include "errors.h"

#include "settings.h"

#include <atomic>
#include <cstdio>

namespace ckpt::host {
namespace {

std::atomic<cudaError_t> sticky{cudaSuccess};
thread_local cudaError_t last = cudaSuccess;

struct Description {
  cudaError_t error;
  const char *name, *text;
};

#define DESCRIBE(error, text) {error, #error, text}
constexpr Description Descriptions[] = {
    DESCRIBE(cudaSuccess, "no error"),
    DESCRIBE(cudaErrorInvalidValue, "invalid argument"),
    DESCRIBE(cudaErrorMemoryAllocation, "out of memory"),
    DESCRIBE(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    DESCRIBE(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    DESCRIBE(cudaErrorInvalidSymbol, "invalid device symbol"),
    DESCRIBE(cudaErrorInvalidDeviceFunction, "invalid device function"),
    DESCRIBE(cudaErrorInvalidDevice, "invalid device ordinal"),
    DESCRIBE(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    DESCRIBE(cudaErrorIllegalState, "the operation is not valid in this state"),
    DESCRIBE(cudaErrorIllegalAddress,
             "an illegal memory access was encountered"),
    DESCRIBE(cudaErrorNotReady, "device not ready"),
    DESCRIBE(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    DESCRIBE(cudaErrorPeerAccessAlreadyEnabled,
             "peer access is already enabled"),
    DESCRIBE(cudaErrorCooperativeLaunchTooLarge,
             "too many blocks in cooperative launch"),
    DESCRIBE(cudaErrorGraphExecUpdateFailure, "the graph has another shape"),
    DESCRIBE(cudaErrorCapturedEvent,
             "the event was last recorded in a capture"),
    DESCRIBE(cudaErrorStreamCaptureMerge, "two captures would be merged"),
    DESCRIBE(cudaErrorStreamCaptureUnjoined, "the capture has unjoined work"),
    DESCRIBE(cudaErrorStreamCaptureIsolation,
             "the capture would depend on work outside it"),
    DESCRIBE(cudaErrorStreamCaptureWrongThread,
             "the capture began on another thread"),
    DESCRIBE(cudaErrorAssert, "device-side assert triggered"),
    DESCRIBE(cudaErrorLaunchFailure, "unspecified launch failure"),
    DESCRIBE(cudaErrorNotSupported, "operation not supported"),
    DESCRIBE(cudaErrorStreamCaptureUnsupported,
             "not permitted while a stream is capturing"),
    DESCRIBE(cudaErrorStreamCaptureInvalidated,
             "an earlier error ended the capture"),
    DESCRIBE(cudaErrorStreamCaptureUnmatched,
             "the capture began on another stream"),
    DESCRIBE(cudaErrorStreamCaptureImplicit,
             "the legacy stream would depend on a capturing stream"),
};

Description describe(cudaError_t error) {
  for (const Description &known : Descriptions)
    if (known.error == error)
      return known;
  return {error, "unrecognized error code", "unrecognized error code"};
}

} // namespace

cudaError_t stickyError() { return sticky; }
void clearStickyError() { sticky = last = cudaSuccess; }

void setStickyError(cudaError_t error) {
  cudaError_t none = cudaSuccess;
  sticky.compare_exchange_strong(none, error);
}

cudaError_t report(cudaError_t result) {
  if (result != cudaSuccess && result != cudaErrorNotReady)
    last = result;
  return result;
}

void trace(CallName name) {
  if (settings().traces)
    std::fprintf(stderr, "ckpt: call: %s\n", name);
}

} // namespace ckpt::host

using namespace ckpt::host;

cudaError_t cudaPeekAtLastError() {
  return sticky != cudaSuccess ? sticky.load() : last;
}

cudaError_t cudaGetLastError() {
  cudaError_t error = cudaPeekAtLastError();
  last = cudaSuccess;
  return error;
}

const char *cudaGetErrorName(cudaError_t error) { return describe(error).name; }
const char *cudaGetErrorString(cudaError_t error) {
  return describe(error).text;
}
