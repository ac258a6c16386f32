// Inside the library a failure is an exception. Its entry points turn that into
// a Report.
#ifndef CKPT_GPU_GUARD_ERROR_H
#define CKPT_GPU_GUARD_ERROR_H

#include <ckpt/gpu.hpp>

#include <cuda_runtime_api.h>
#include <stdexcept>

namespace ckpt::gpu::detail {

struct Error : std::runtime_error {
  Error(Status status, const std::string &message, int cudaError = 0)
      : std::runtime_error(message), status(status), cudaError(cudaError) {}

  void describeIn(Report &report) const;

  Status status;
  int cudaError;
};

/// Throws unless `result` is success. `action` completes "cannot ...". The
/// status is `otherwise` unless the code itself tells more.
void check(cudaError_t result, const char *action,
           Status otherwise = Status::cuda_error);

/// Each execution has outgrown its log: the device's code stores more often
/// than the code that the compiler analysed. The outputs are restored.
struct LogTooSmall : Error {
  LogTooSmall();
};

int currentDevice();

Error damagedInput();
Error damagedBackup(bool mayBeRace);

/// Returns whether a call that is allowed to fail has succeeded. If not, it
/// clears the error, so that the program's cudaGetLastError does not see it.
bool succeeded(cudaError_t result);

} // namespace ckpt::gpu::detail

#endif
