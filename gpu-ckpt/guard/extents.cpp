#include "extents.h"

#include "arguments.h"
#include "error.h"
#include "layout.h"
#include "registry.h"

#include <algorithm>
#include <cstdlib>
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

bool checksInputs() {
  static const bool checks = [] {
    const char *setting = std::getenv("CKPT_GPU_CHECK_INPUTS");
    return !setting || std::strcmp(setting, "0") != 0;
  }();
  return checks;
}

Span spanOf(Allocation allocation) {
  return {uintptr_t(allocation.begin), uintptr_t(allocation.end)};
}

/// Empty if `pointer` is in none.
Span allocationAround(const void *pointer) {
  std::optional<Allocation> found =
      pointer ? allocationOf(pointer) : std::nullopt;
  return found ? spanOf(*found) : Span();
}

/// A section is a sign that the rest of its allocation has other owners.
bool hasSection(Span allocation, const abi::Output *items, size_t count) {
  return std::any_of(items, items + count, [&](const abi::Output &item) {
    return !item.isVariable && item.count != abi::WholeAllocation &&
           allocation.holds(item.data);
  });
}

/// An `in` clause may name anything, so what is not device memory is left out.
Spans inputsOf(const abi::Launch &launch) {
  const abi::LaunchWithInputs *clause = findInputs(launch);
  const abi::Output *named = clause ? clause->inputs : nullptr;
  size_t namedCount = clause ? clause->inputCount : 0;
  Spans inputs;
  auto addWhole = [&](const void *pointer) {
    Span whole = allocationAround(pointer);
    if (!hasSection(whole, launch.outputs, launch.outputCount) &&
        !hasSection(whole, named, namedCount))
      inputs.push_back(whole);
  };
  for (size_t i = 0; i < launch.slotCount; ++i)
    addWhole(pointerIn(launch, launch.slots[i]));
  for (size_t i = 0; i < namedCount; ++i) {
    const abi::Output &item = named[i];
    if (item.isVariable)
      inputs.push_back(spanOf(variableOf(item.data)));
    else if (item.count == abi::WholeAllocation)
      addWhole(item.data);
    else
      append(inputs,
             common({Span::at(item.data, item.count * item.elementSize)},
                    {allocationAround(item.data)}));
  }
  return inputs;
}

} // namespace

char *pointerIn(const abi::Launch &launch, const abi::PointerSlot &slot) {
  char *pointer = nullptr;
  std::memcpy(&pointer,
              static_cast<char *>(launch.arguments[slot.argument]) +
                  slot.offset,
              sizeof pointer);
  return pointer;
}

Extents extentsOf(const std::vector<Output> &outputs,
                  const std::vector<Input> &inputs, const Options &options) {
  for (size_t i = 0; i < outputs.size(); ++i)
    checkOutput(outputs[i], "output " + std::to_string(i), options);
  Extents extents;
  extents.outputs = outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input &input = inputs[i];
    checkOutput(
        {const_cast<void *>(input.data), input.count, input.element_size},
        "input " + std::to_string(i), options);
    if (checksInputs())
      extents.watched.push_back(
          Span::at(input.data, input.count * input.element_size));
  }
  return extents;
}

Extents extentsOf(const abi::Launch &launch, const Options &options) {
  Extents extents;
  std::vector<Output> &outputs = extents.outputs;
  for (size_t i = 0; i < launch.outputCount; ++i)
    resolve(launch.outputs[i], options, outputs);
  for (size_t i = 0; i < launch.variableCount; ++i)
    if (std::none_of(launch.outputs, launch.outputs + launch.outputCount,
                     [&](const abi::Output &named) {
                       return named.data == launch.variables[i].data;
                     }))
      resolve(launch.variables[i], options, outputs);
  checkWrittenSlots(launch, outputs);
  if (checksInputs())
    extents.watched = inputsOf(launch);
  return extents;
}

} // namespace ckpt::gpu::detail
