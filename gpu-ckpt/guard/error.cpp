#include "error.h"

#include "observer.h"

namespace ckpt::gpu::detail {
namespace {

Status statusOf(cudaError_t error, Status otherwise) {
  switch (error) {
  case cudaErrorMemoryAllocation:
    return Status::out_of_memory;
  case cudaErrorInsufficientDriver:
  case cudaErrorNoDevice:
  case cudaErrorStubLibrary:
  case cudaErrorSystemDriverMismatch:
    return Status::no_device;
  case cudaErrorAssert:
  case cudaErrorContained:
  case cudaErrorExternalDevice:
  case cudaErrorMpsClientTerminated:
  case cudaErrorTensorMemoryLeak:
  case cudaErrorECCUncorrectable:
  case cudaErrorHardwareStackError:
  case cudaErrorIllegalAddress:
  case cudaErrorIllegalInstruction:
  case cudaErrorInvalidAddressSpace:
  case cudaErrorInvalidPc:
  case cudaErrorLaunchFailure:
  case cudaErrorLaunchTimeout:
  case cudaErrorMisalignedAddress:
    return Status::device_lost;
  default:
    return otherwise;
  }
}

} // namespace

void Error::describeIn(Report &report) const {
  observe(GuardEvent::failure);
  report.ok = false;
  report.status = status;
  report.cuda_error = cudaError;
  report.message = what();
}

void check(cudaError_t result, const char *action, Status otherwise) {
  if (succeeded(result))
    return;
  Status status = statusOf(result, otherwise);
  std::string message = std::string("cannot ") + action + ": " +
                        cudaGetErrorString(result) + " (CUDA error " +
                        std::to_string(result) + ")";
  if (status == Status::device_lost)
    message += "; the device's memory is lost, so no rollback can recover";
  if (status == Status::no_device)
    message += "; with no GPU, build with ckpt-c++ --ckpt-gpu=host";
  throw Error(status, message, result);
}

LogTooSmall::LogTooSmall()
    : Error(Status::out_of_memory,
            "the kernel has outgrown its log, so the outputs were rolled back; "
            "set CKPT_GPU_GUARD=copy") {}

int currentDevice() {
  int device = 0;
  check(cudaGetDevice(&device), "find the device");
  return device;
}

Error damagedInput() {
  return {Status::input_damaged,
          "memory that the kernel must not write changed while it ran, so the "
          "outputs were rolled back; a fault has corrupted an address, the "
          "outputs omit something that it writes, or other work writes the "
          "same memory (give the extents, or set CKPT_GPU_CHECK_INPUTS=0)"};
}

Error damagedBackup(bool mayBeRace) {
  return {Status::device_lost,
          mayBeRace
              ? "the executions differ, and a fault or threads that race to "
                "store one value have left their log in doubt, so the outputs "
                "are lost"
              : "a fault has damaged the backup, so the outputs are lost"};
}

bool succeeded(cudaError_t result) {
  if (result != cudaSuccess)
    cudaGetLastError();
  return result == cudaSuccess;
}

} // namespace ckpt::gpu::detail
