// Checks on what a guard is given, made before anything runs.
#ifndef CKPT_GPU_GUARD_ARGUMENTS_H
#define CKPT_GPU_GUARD_ARGUMENTS_H

#include <ckpt/gpu.hpp>

#include <optional>

namespace ckpt::gpu::detail {

struct Allocation {
  char *begin, *end;
};

/// The allocation that `pointer` lies in, if CUDA knows one.
std::optional<Allocation> allocationOf(const void *pointer);

/// The first call of every guard: it binds the context to this thread, and
/// finds a missing driver.
bool isCapturing(Stream stream);

/// These throw an Error. `name` is how its message calls the output.
void checkDeviceMemory(const void *pointer, const std::string &name);
void checkOutput(const Output &output, const std::string &name,
                 const Options &options);
void checkOptions(const Options &options, const Work &work);

} // namespace ckpt::gpu::detail

#endif
