// CUDA's error state.
#ifndef CKPT_GPU_HOST_ERRORS_H
#define CKPT_GPU_HOST_ERRORS_H

#include <cuda_runtime_api.h>

namespace ckpt::host {

/// The error of a kernel that crashed. Every later call fails with it.
cudaError_t stickyError();
void setStickyError(cudaError_t error);
void clearStickyError();

/// Makes a failure this thread's last error, and returns \p result.
cudaError_t report(cudaError_t result);

using CallName = const char *;
/// Under CKPT_HOST_TRACE, prints a line for a call.
void trace(CallName name);

/// Wraps an API call: \p body runs only if the device still works.
template <class Body>
cudaError_t apiCall(Body body, CallName name = __builtin_FUNCTION()) {
  cudaError_t sticky = stickyError();
  cudaError_t result = sticky != cudaSuccess ? sticky : body();
  trace(name);
  return report(result);
}

template <class T, class Value> void giveIfAsked(T *result, Value value) {
  if (result)
    *result = value;
}

/// Implements an API call that only stores \p value in \p result.
template <class T, class Value>
cudaError_t answer(T *result, Value value,
                   CallName name = __builtin_FUNCTION()) {
  auto give = [&] {
    giveIfAsked(result, value);
    return result ? cudaSuccess : cudaErrorInvalidValue;
  };
  return apiCall(give, name);
}

/// Implements an API call that has no effect on a CPU.
inline cudaError_t nothingToDo(CallName name = __builtin_FUNCTION()) {
  return apiCall([] { return cudaSuccess; }, name);
}

/// Returns the one T, which is never destroyed, so that the destructors of the
/// program's own globals can still use it.
template <class T> T &forever() {
  static T &instance = *new T;
  return instance;
}

} // namespace ckpt::host

#endif
