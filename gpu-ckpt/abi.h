// All that the passes know about libckpt_gpu. Compiled objects depend on this,
// so it may gain entries but never change one.
#ifndef CKPT_GPU_ABI_H
#define CKPT_GPU_ABI_H

#include <cstddef>
#include <cstdint>

namespace ckpt::gpu::abi {

/// How elements are compared when there is a tolerance.
enum class Element : uint32_t { Bits, Float, Double };

/// As a count: all of the allocation that the pointer lies in.
constexpr uint64_t WholeAllocation = ~uint64_t(0);

struct Output {
  /// A device pointer, which may be null, or the host's handle of a __device__
  /// variable.
  const void *data;
  uint64_t count;
  uint64_t elementSize;
  Element element;
  uint32_t isVariable;
  const char *name; ///< For messages.
};

/// A pointer that the kernel is given: `offset` bytes into an argument.
struct PointerSlot {
  uint32_t argument;
  uint32_t offset;
  /// Not zero if the kernel may write through it. It must then be null or lie
  /// in an output.
  uint32_t isWritten;
};

/// A launch under `#pragma redundant`.
struct Launch {
  const void *kernel; ///< As cudaLaunchKernel takes it.
  const char *name;
  const char *file;
  uint32_t line;

  uint32_t grid[3], block[3];
  uint64_t sharedBytes;
  void *stream;
  void **arguments;
  const uint64_t *argumentSizes;
  uint64_t argumentCount;

  const Output *outputs;
  uint64_t outputCount;
  const PointerSlot *slots;
  uint64_t slotCount;
  /// Not zero if the kernel reaches its outputs only through `slots`, and does
  /// the same wherever they are. Its replicas may then run on copies.
  uint32_t canRedirect;

  uint32_t isTmr;
  int64_t maxRetries;
  double tolerance; ///< Zero compares bits.

  /// The __device__ variables that the kernel writes. They are outputs too,
  /// since a pragma in another file cannot know of them.
  const Output *variables;
  uint64_t variableCount;
};

} // namespace ckpt::gpu::abi

/// Runs the launch under a guard, and calls the failure handler if that fails.
extern "C" void __ckpt_gpu_launch(const ckpt::gpu::abi::Launch *launch);

#endif
