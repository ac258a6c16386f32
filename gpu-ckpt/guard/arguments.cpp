#include "arguments.h"

#include "../abi.h"
#include "error.h"
#include "layout.h"

#include <cmath>

namespace ckpt::gpu::detail {
namespace {

void require(bool condition, const char *message) {
  if (!condition)
    throw Error(Status::invalid_argument, message);
}

[[noreturn]] void reject(const std::string &name, const std::string &problem) {
  throw Error(Status::invalid_argument, name + " " + problem);
}

} // namespace

bool isCapturing(Stream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "use the stream");
  return status != cudaStreamCaptureStatusNone;
}

Allocation checkDeviceMemory(const void *pointer, const std::string &name) {
  std::optional<Allocation> allocation = allocationOf(pointer);
  if (!allocation)
    reject(name, "is not device memory: is it a host pointer, or freed?");
  if (!allocation->isAccessible)
    reject(name, "is memory of device " + std::to_string(allocation->device) +
                     " that the current device cannot access");
  return *allocation;
}

void checkOutput(const Output &output, const std::string &name,
                 const Options &options) {
  if (output.count == 0)
    return;
  if (!output.data)
    reject(name, "is null but not empty");
  if (output.element_size == 0)
    reject(name, "has elements of no size");
  auto address = uintptr_t(output.data);
  if (output.count > (UINTPTR_MAX - address) / output.element_size)
    reject(name, "has a count that is negative or too large");
  size_t scalar = sizeOf(abi::Element(output.element));
  if (options.tolerance > 0 && output.element != Element::bits &&
      (address | output.element_size) % scalar != 0)
    reject(name, "is not aligned for its floating-point type");
  if (!checkDeviceMemory(output.data, name).span.holds(endOf(output) - 1))
    reject(name, "runs past the end of its allocation with " +
                     std::to_string(output.count) + " elements");
}

void checkOptions(const Options &options, const Work &work) {
  require(options.max_retries >= 0, "the number of retries is negative");
  require(std::isfinite(options.tolerance) && options.tolerance >= 0,
          "the tolerance must be finite and not negative");
  require(std::isfinite(options.tolerance_floor) &&
              options.tolerance_floor >= 0,
          "the tolerance's floor must be finite and not negative");
  require(!options.overlap || work.usesGivenStream,
          "to overlap, the body must take a const ckpt::gpu::Execution &");
}

} // namespace ckpt::gpu::detail
