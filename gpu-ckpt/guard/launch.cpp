// The guard that the compiler calls for a launch under `#pragma redundant`.

#include "../abi.h"

#include "arguments.h"
#include "blocking.h"
#include "error.h"
#include "graph.h"
#include "observer.h"
#include "reporting.h"

#include <algorithm>
#include <cstring>

namespace ckpt::gpu::detail {
namespace {

static_assert(uint32_t(abi::Element::Float) == uint32_t(Element::float32) &&
              uint32_t(abi::Element::Double) == uint32_t(Element::float64));

/// All of `whole`, in elements that line up with `given`. Bytes left over at
/// either end are outputs too.
void addWhole(const Output &given, Allocation whole,
              std::vector<Output> &outputs) {
  size_t size = given.element_size;
  size_t head = size_t(beginOf(given) - whole.begin) % size;
  size_t rest = whole.end - whole.begin - head, tail = rest % size;
  outputs.push_back({whole.begin + head, rest / size, size, given.element});
  if (head)
    outputs.push_back({whole.begin, 1, head});
  if (tail)
    outputs.push_back({whole.end - tail, 1, tail});
}

Allocation variableOf(const void *handle) {
  void *address = nullptr;
  size_t bytes = 0;
  check(cudaGetSymbolAddress(&address, handle), "find a device variable");
  check(cudaGetSymbolSize(&bytes, handle), "find a device variable's size");
  return {static_cast<char *>(address), static_cast<char *>(address) + bytes};
}

void resolve(const abi::Output &given, const Options &options,
             std::vector<Output> &outputs) {
  std::string name = std::string("output '") + given.name + "'";
  Output output = {const_cast<void *>(given.data), given.count,
                   std::max<size_t>(given.elementSize, 1),
                   Element(given.element)};
  bool isWhole = given.count == abi::WholeAllocation;
  if (given.isVariable) {
    Allocation variable = variableOf(given.data);
    output.data = variable.begin;
    if (isWhole)
      return addWhole(output, variable, outputs);
    if (output.count > (variable.end - variable.begin) / output.element_size)
      throw Error(Status::invalid_argument,
                  name + " runs past the end of its variable");
  } else if (!given.data) {
    return;
  } else if (isWhole) {
    checkDeviceMemory(given.data, name);
    std::optional<Allocation> allocation = allocationOf(given.data);
    if (!allocation)
      throw Error(Status::invalid_argument,
                  name + " is in no allocation of known size; give its "
                         "extent, as in out(p[0:count])");
    return addWhole(output, *allocation, outputs);
  } else {
    checkOutput(output, name, options);
  }
  outputs.push_back(output);
}

char *pointerIn(const abi::Launch &launch, const abi::PointerSlot &slot) {
  char *pointer = nullptr;
  std::memcpy(&pointer,
              static_cast<char *>(launch.arguments[slot.argument]) +
                  slot.offset,
              sizeof pointer);
  return pointer;
}

void checkWrittenSlots(const abi::Launch &launch,
                       const std::vector<Output> &outputs) {
  for (size_t i = 0; i < launch.slotCount; ++i) {
    const abi::PointerSlot &slot = launch.slots[i];
    char *pointer = pointerIn(launch, slot);
    auto holdsIt = [&](const Output &output) {
      return pointer == output.data ||
             (pointer > output.data && pointer < endOf(output));
    };
    if (slot.isWritten && pointer &&
        std::none_of(outputs.begin(), outputs.end(), holdsIt))
      throw Error(Status::invalid_argument,
                  "the kernel writes through argument " +
                      std::to_string(slot.argument + 1) +
                      ", which lies in no output; add it to the out clause");
  }
}

/// A kernel may read around an output, where a copy holds nothing, or into it
/// from a pointer outside. Neither can happen if each output is a whole
/// allocation, and each pointer clearly belongs to one allocation.
bool canOverlap(const abi::Launch &launch, const std::vector<Output> &outputs) {
  if (!launch.canRedirect)
    return false;
  Layout layout(outputs);
  std::vector<bool> isReached(layout.ranges.size());
  for (size_t i = 0; i < launch.slotCount; ++i) {
    char *pointer = pointerIn(launch, launch.slots[i]);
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
    if (!isReached[i] || !whole || whole->begin != range.data ||
        whole->end != range.data + range.bytes)
      return false;
  }
  return true;
}

cudaError_t launchKernel(const abi::Launch &launch, void **arguments,
                         Stream stream) {
  auto shape = [](const uint32_t *size) {
    return dim3(size[0], size[1], size[2]);
  };
  return cudaLaunchKernel(launch.kernel, shape(launch.grid),
                          shape(launch.block), arguments, launch.sharedBytes,
                          stream);
}

LaunchResult launchOnce(const abi::Launch &launch, const Execution &execution,
                        bool redirects) {
  std::vector<void *> arguments(launch.arguments,
                                launch.arguments + launch.argumentCount);
  std::vector<std::vector<char>> copies(redirects ? launch.argumentCount : 0);
  for (size_t i = 0; redirects && i < launch.slotCount; ++i) {
    const abi::PointerSlot &slot = launch.slots[i];
    std::vector<char> &copy = copies[slot.argument];
    if (copy.empty()) {
      auto *original = static_cast<char *>(arguments[slot.argument]);
      copy.assign(original, original + launch.argumentSizes[slot.argument]);
      arguments[slot.argument] = copy.data();
    }
    char *pointer = execution.redirect(pointerIn(launch, slot));
    std::memcpy(copy.data() + slot.offset, &pointer, sizeof pointer);
  }
  return {launchKernel(launch, arguments.data(), execution.stream)};
}

Options optionsOf(const abi::Launch &launch) {
  Options options;
  options.mode = launch.isTmr ? Mode::tmr : Mode::dmr;
  options.max_retries =
      int(std::clamp<int64_t>(launch.maxRetries, -1, 1 << 30));
  options.stream = static_cast<Stream>(launch.stream);
  options.tolerance = launch.tolerance;
  options.name = launch.name;
  return options;
}

/// Returns false if the launch has failed. A captured one can only fail later.
bool guardLaunch(const abi::Launch &launch, Failure &failure) {
  Options options = optionsOf(launch);
  // An empty grid runs nothing. CUDA's error is left for the program to ignore.
  if (!launch.grid[0] || !launch.grid[1] || !launch.grid[2]) {
    launchKernel(launch, launch.arguments, options.stream);
    return true;
  }
  Work work = {[&](const Execution &execution) {
    return launchOnce(launch, execution, options.overlap);
  }};
  RelaxedCapture relaxed;
  bool captured = isCapturing(options.stream);
  checkOptions(options, work);
  std::vector<Output> outputs;
  for (size_t i = 0; i < launch.outputCount; ++i)
    resolve(launch.outputs[i], options, outputs);
  for (size_t i = 0; i < launch.variableCount; ++i)
    if (std::none_of(launch.outputs, launch.outputs + launch.outputCount,
                     [&](const abi::Output &named) {
                       return named.data == launch.variables[i].data;
                     }))
      resolve(launch.variables[i], options, outputs);
  checkWrittenSlots(launch, outputs);
  options.overlap = canOverlap(launch, outputs);

  if (!captured) {
    runBlocking(outputs, work, options, failure.report);
    return failure.report.ok;
  }
  auto outcome = std::make_shared<Outcome>();
  outcome->onFailure = [kernel = launch.name, file = launch.file,
                        line = launch.line](const Report &report) {
    announceFailure({kernel, file, line, report});
  };
  enqueueGraph(outputs, work, options, outcome);
  return true;
}

cudaError_t guardOrAnnounce(const abi::Launch &launch) {
  ObservedGuard observed;
  Failure failure = {launch.name, launch.file, launch.line, {}};
  try {
    if (guardLaunch(launch, failure))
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

void __ckpt_gpu_launch(const ckpt::gpu::abi::Launch *launch) {
  ckpt::gpu::detail::guardOrAnnounce(*launch);
}

int __ckpt_gpu_launch_planned(const ckpt::gpu::abi::Launch *launch) {
  return ckpt::gpu::detail::guardOrAnnounce(*launch);
}
