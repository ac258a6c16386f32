// The guard that the compiler calls for a launch under `#pragma redundant`.

#include "../abi.h"

#include "arguments.h"
#include "blocking.h"
#include "error.h"
#include "graph.h"
#include "observer.h"
#include "outputs.h"
#include "replicas.h"
#include "reporting.h"

#include <algorithm>
#include <cstring>

namespace ckpt::gpu::detail {
namespace {

/// A kernel may read around an output, where a copy holds nothing, or into it
/// from a pointer outside. Neither can happen if each output is a whole
/// allocation, and each pointer clearly belongs to one allocation.
bool canOverlap(const abi::Launch &launch, const Extents &extents) {
  // Two cooperative grids may not fit at once.
  if (!launch.canRedirect || !launch.kernel->canRedirect ||
      launch.attributeCount || extents.hasDoubtfulPointer)
    return false;
  Layout layout(extents.outputs);
  std::vector<bool> isReached(layout.ranges.size());
  for (const abi::PointerSlot &slot : slotsOf(launch)) {
    char *pointer = pointerIn(launch, slot.argument, slot.offset);
    if (!pointer)
      continue;
    const Range *range = layout.find(pointer);
    const Range *before = layout.find(pointer - 1);
    // It may be the end of one array as well as the start of the next.
    if (before && before != range)
      return false;
    if (range)
      isReached[range - layout.ranges.data()] = true;
    else if (!allocationOf(pointer))
      return false;
  }
  for (size_t i = 0; i < layout.ranges.size(); ++i) {
    const Range &range = layout.ranges[i];
    std::optional<Allocation> whole = allocationOf(range.data);
    if (!isReached[i] || !whole || whole->span.data() != range.data ||
        whole->span.bytes() != range.bytes)
      return false;
  }
  return true;
}

cudaError_t launchKernel(const abi::Launch &launch, void **arguments,
                         Stream stream) {
  auto shape = [](const uint32_t *size) {
    return dim3(size[0], size[1], size[2]);
  };
  // An execution must not start before the guard's kernel ahead of it has
  // ended.
  std::vector<cudaLaunchAttribute> attributes;
  std::copy_if(
      static_cast<cudaLaunchAttribute *>(launch.attributes),
      static_cast<cudaLaunchAttribute *>(launch.attributes) +
          launch.attributeCount,
      std::back_inserter(attributes), [](const cudaLaunchAttribute &a) {
        return a.id != cudaLaunchAttributeProgrammaticStreamSerialization;
      });
  cudaLaunchConfig_t how = {shape(launch.grid), shape(launch.block),
                            launch.sharedBytes, stream,
                            attributes.data(),  unsigned(attributes.size())};
  return cudaError_t(
      launch.kernel->runtime.launch(&how, launch.kernel->handle, arguments));
}

LaunchResult launchOnce(const abi::Launch &launch, const Execution &execution,
                        bool redirects) {
  const abi::Kernel &kernel = *launch.kernel;
  std::vector<void *> arguments(launch.arguments,
                                launch.arguments + kernel.argumentCount);
  std::vector<std::vector<char>> copies(redirects ? kernel.argumentCount : 0);
  for (size_t i = 0; redirects && i < kernel.slotCount; ++i) {
    const abi::PointerSlot &slot = kernel.slots[i];
    std::vector<char> &copy = copies[slot.argument];
    if (copy.empty()) {
      auto *original = static_cast<char *>(arguments[slot.argument]);
      copy.assign(original, original + kernel.argumentSizes[slot.argument]);
      arguments[slot.argument] = copy.data();
    }
    char *pointer =
        execution.redirect(pointerIn(launch, slot.argument, slot.offset));
    std::memcpy(copy.data() + slot.offset, &pointer, sizeof pointer);
  }
  return {launchKernel(launch, arguments.data(), execution.stream)};
}

/// More retries than any run can make, and few enough to fit in an int.
constexpr int64_t MaxRetries = 1 << 30;

Options optionsOf(const abi::Launch &launch) {
  Options options;
  options.mode = launch.isTmr ? Mode::tmr : Mode::dmr;
  options.max_retries =
      int(std::clamp<int64_t>(launch.maxRetries, -1, MaxRetries));
  options.stream = static_cast<Stream>(launch.stream);
  options.tolerance = launch.tolerance;
  options.name = launch.kernel->name;
  return options;
}

/// Returns the outcome of a captured launch, which can only fail later.
std::shared_ptr<Outcome> outcomeOf(const abi::Launch &launch) {
  auto outcome = std::make_shared<Outcome>();
  outcome->onFailure = [kernel = launch.kernel->name, file = launch.file,
                        line = launch.line](const Report &report) {
    announceFailure({kernel, file, line, report});
  };
  return outcome;
}

/// Returns false if the log has turned out not to do. The outputs are then as
/// they were.
bool guardByLog(const abi::Launch &launch, const Fit &fit, Sample sample,
                const Options &options, bool isCaptured, Report &report) {
  try {
    Logged logged(launch, fit, sample, options);
    if (isCaptured)
      enqueueGraph(logged, options, outcomeOf(launch));
    else
      runBlocking(logged, options, report);
    return true;
  } catch (const Error &error) {
    if (isCaptured || error.status != Status::out_of_memory)
      throw;
    allowCopies(launch, error.what());
    report = {};
    return false;
  }
}

/// Returns the error of a launch that runs with no guard. Otherwise `report`
/// says how it went.
std::optional<cudaError_t> guardLaunch(const abi::Launch &launch,
                                       Report &report) {
  Options options = optionsOf(launch);
  Work work = {[&](const Execution &execution) {
    return launchOnce(launch, execution, options.overlap);
  }};
  RelaxedCapture relaxed;
  bool captured = isCapturing(options.stream);
  checkOptions(options, work);
  if (!(launch.sample > 0 && launch.sample <= 1))
    throw Error(Status::invalid_argument,
                "the sample must be more than 0, and at most 1");
  Extents extents;
  std::optional<Fit> fit;
  bool overlaps = false;
  {
    AllocationCache cache;
    extents = extentsOf(launch, options);
    fit = fitOf(launch, extents, captured);
    overlaps = canOverlap(launch, extents);
  }

  // Only a dry run can check a part of a launch.
  Sample sample =
      nextSample(launch, fit && fit->canRunDry ? fit->blocks : 1, captured);
  if (sample.count == 0)
    return launchKernel(launch, launch.arguments, options.stream);
  if (!fit || !guardByLog(launch, *fit, sample, options, captured, report)) {
    options.overlap = overlaps;
    if (captured) {
      enqueueGraph(extents, work, options, outcomeOf(launch));
    } else {
      Replicas replicas(extents, work, options);
      runBlocking(replicas, options, report);
    }
  }
  report.ok |= captured;
  return std::nullopt;
}

cudaError_t guardOrAnnounce(const abi::Launch &launch) {
  ObservedGuard observed;
  // An empty grid runs nothing. CUDA's error is left for the program to ignore.
  if (!launch.grid[0] || !launch.grid[1] || !launch.grid[2] ||
      (launch.kernel->onlyPrints && launch.outputCount == 0))
    return launchKernel(launch, launch.arguments, Stream(launch.stream));
  Failure failure = {launch.kernel->name, launch.file, launch.line, {}};
  try {
    if (std::optional<cudaError_t> plain = guardLaunch(launch, failure.report))
      return *plain;
    if (failure.report.ok)
      return cudaSuccess;
  } catch (const Error &error) {
    error.describeIn(failure.report);
  }
  announceFailure(failure);
  return failure.report.cuda_error ? cudaError_t(failure.report.cuda_error)
                                   : cudaErrorUnknown;
}

} // namespace
} // namespace ckpt::gpu::detail

int __ckpt_gpu_launch(const ckpt::gpu::abi::Launch *launch) {
  return ckpt::gpu::detail::guardOrAnnounce(*launch);
}
