// Finds the memory that the clauses of a launch stand for, and what its kernel
// adds to them.
#ifndef CKPT_GPU_GUARD_OUTPUTS_H
#define CKPT_GPU_GUARD_OUTPUTS_H

#include "footprint.h"

#include <ckpt/gpu.hpp>

namespace ckpt::gpu::detail {

/// An array of the ABI, as a range.
template <class T> struct Items {
  const T *first;
  size_t count;

  const T *begin() const { return first; }
  const T *end() const { return first + count; }
};

inline Items<abi::PointerSlot> slotsOf(const abi::Launch &launch) {
  return {launch.kernel->slots, launch.kernel->slotCount};
}
inline Items<abi::Output> outClauseOf(const abi::Launch &launch) {
  return {launch.outputs, launch.outputCount};
}
inline Items<abi::Output> writtenVariablesOf(const abi::Launch &launch) {
  return {launch.kernel->writtenVariables, launch.kernel->writtenVariableCount};
}

/// Returns the memory of a __device__ variable that the kernel's image has.
Span variableOf(const abi::Launch &launch, const void *handle);

/// Returns the allocation that `pointer` lies in or ends, or an empty span if
/// there is none.
Span allocationAround(const void *pointer);

/// Returns all that the launch may write, as whole allocations, sections and
/// variables. Throws an Error if that cannot be known.
std::vector<Output> outputsOf(const abi::Launch &launch,
                              const Footprint &footprint,
                              const Options &options);

} // namespace ckpt::gpu::detail

#endif
