// Checks on what a guard is given, made before anything runs.
#ifndef CKPT_GPU_GUARD_ARGUMENTS_H
#define CKPT_GPU_GUARD_ARGUMENTS_H

#include "allocations.h"

#include <ckpt/gpu.hpp>

namespace ckpt::gpu::detail {

/// Returns whether `stream` is capturing. Every guard calls this first, because
/// it also binds the context to this thread and detects a missing driver.
bool isCapturing(Stream stream);

/// Each of these throws an Error if its check fails. The message calls the
/// output `name`.
Allocation checkDeviceMemory(const void *pointer, const std::string &name);
void checkOutput(const Output &output, const std::string &name,
                 const Options &options);
void checkOptions(const Options &options, const Work &work);

} // namespace ckpt::gpu::detail

#endif
