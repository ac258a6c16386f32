#include "outputs.h"

#include "arguments.h"
#include "error.h"
#include "layout.h"

#include <algorithm>

namespace ckpt::gpu::detail {
namespace {

static_assert(uint32_t(abi::Element::Float) == uint32_t(Element::float32) &&
              uint32_t(abi::Element::Double) == uint32_t(Element::float64) &&
              uint32_t(abi::Element::Half) == uint32_t(Element::float16) &&
              uint32_t(abi::Element::BFloat16) == uint32_t(Element::bfloat16));

template <class List> bool has(const List &list, const void *pointer) {
  return std::find(list.begin(), list.end(), pointer) != list.end();
}

class OutputFinder {
public:
  OutputFinder(const abi::Launch &launch, const Footprint &footprint,
               const Options &options)
      : launch(launch), footprint(footprint), options(options) {}

  std::vector<Output> run() {
    if (launch.kernel->obstacle && launch.outputCount == 0)
      throw Error(Status::invalid_argument,
                  std::string("cannot tell what it writes, because it ") +
                      launch.kernel->obstacle +
                      "; give this launch '#pragma redundant out(...)'");
    // A pointer that nothing is written through may be anything.
    bool writesNothing = launch.kernel->nodes && footprint.writers.empty();
    for (const abi::Output &item : outClauseOf(launch))
      if (item.isVariable || !(writesNothing || isIdle(item.data)))
        add(item);
    for (const abi::Output &variable : writtenVariablesOf(launch))
      if (!isNamed(variable.data))
        add(variable);
    for (const abi::PointerSlot &slot : slotsOf(launch))
      if (char *pointer = pointerIn(launch, slot.argument, slot.offset);
          slot.elementSize && pointer && has(footprint.writers, pointer))
        addWritten(slot, pointer);
    checkMustWrites();
    return outputs;
  }

private:
  bool isNamed(const void *data) const {
    return std::any_of(
        launch.outputs, launch.outputs + launch.outputCount,
        [=](const abi::Output &item) { return item.data == data; });
  }

  /// Whether \p pointer is an argument that is neither written through nor
  /// device memory.
  bool isIdle(const void *pointer) const {
    auto passes = [&](const abi::PointerSlot &slot) {
      return pointerIn(launch, slot.argument, slot.offset) == pointer;
    };
    return launch.kernel->nodes && !has(footprint.writers, pointer) &&
           std::any_of(slotsOf(launch).begin(), slotsOf(launch).end(),
                       passes) &&
           !allocationOf(pointer);
  }

  void addWritten(const abi::PointerSlot &slot, const char *pointer) {
    auto holdsIt = [&](const Output &output) {
      return pointer >= output.data && pointer < endOf(output);
    };
    if (isNamed(pointer))
      return;
    if (launch.infersOutputs)
      return add({pointer, abi::WholeAllocation, slot.elementSize, slot.element,
                  0, slot.name});
    if (std::none_of(outputs.begin(), outputs.end(), holdsIt))
      throw Error(Status::invalid_argument,
                  "the kernel writes through argument " +
                      std::to_string(slot.argument + 1) +
                      ", which lies in no output; add it to the out clause");
  }

  void add(const abi::Output &given) {
    std::string name = std::string("output '") + given.name + "'";
    Output output = {const_cast<void *>(given.data), given.count,
                     std::max<size_t>(given.elementSize, 1),
                     Element(given.element)};
    if (given.isVariable) {
      Span variable = variableOf(launch, given.data);
      output.data = variable.data();
      addWhole(output, variable);
    } else if (given.data && given.count == abi::WholeAllocation) {
      addWhole(output, wholeAround(beginOf(output), name));
    } else if (given.data) {
      checkOutput(output, name, options);
      outputs.push_back(output);
    }
  }

  Span wholeAround(const char *pointer, const std::string &name) const {
    // A pointer may be the end of its array, unless it is certain to be written
    // at.
    bool isEnd = !allocationOf(pointer) && allocationOf(pointer - 1) &&
                 common(footprint.mustWrite, {Span::at(pointer, 1)}).empty();
    Allocation whole = checkDeviceMemory(pointer - isEnd, name);
    if (mayBeMappedBeyondGap(whole, has(footprint.writes.anywhereFrom, pointer)
                                        ? Spans{whole.reserved}
                                        : footprint.writes.spans))
      throw Error(Status::invalid_argument,
                  name + " is in virtual memory with gaps, so its extent is "
                         "not known; give it, as in out(p[0:count])");
    return whole.span;
  }

  /// Adds all of `whole`, in elements that line up with `given`. Bytes left
  /// over at either end become outputs too.
  void addWhole(const Output &given, Span whole) {
    size_t size = given.element_size;
    size_t head = size_t(beginOf(given) - whole.data()) % size;
    size_t rest = whole.bytes() - head, tail = rest % size;
    outputs.push_back({whole.data() + head, rest / size, size, given.element});
    if (head)
      outputs.push_back({whole.data(), 1, head});
    if (tail)
      outputs.push_back({whole.data() + whole.bytes() - tail, 1, tail});
  }

  /// Rejects a launch that must write an allocation which holds no output.
  /// Nothing would restore that memory, so each execution would see the last
  /// one's writes.
  void checkMustWrites() const {
    Spans covered = spansOf(outputs);
    for (Span span : without(footprint.mustWrite, covered))
      if (std::optional<Allocation> whole = allocationOf(span.data());
          whole && common({whole->span}, covered).empty())
        throw Error(
            Status::invalid_argument,
            "the kernel writes an allocation that holds no output; does "
            "a pointer lie outside its array, or an index run past it?");
  }

  const abi::Launch &launch;
  const Footprint &footprint;
  const Options &options;
  std::vector<Output> outputs;
};

} // namespace

Span variableOf(const abi::Launch &launch, const void *handle) {
  const abi::Runtime &runtime = launch.kernel->runtime;
  void *address = nullptr;
  size_t bytes = 0;
  check(cudaError_t(runtime.getSymbolAddress(&address, handle)),
        "find a device variable");
  check(cudaError_t(runtime.getSymbolSize(&bytes, handle)),
        "find a device variable's size");
  return Span::at(address, bytes);
}

Span allocationAround(const void *pointer) {
  std::optional<Allocation> found = allocationOf(pointer);
  if (!found && pointer)
    found = allocationOf(static_cast<const char *>(pointer) - 1);
  return found && found->isAccessible ? found->span : Span();
}

std::vector<Output> outputsOf(const abi::Launch &launch,
                              const Footprint &footprint,
                              const Options &options) {
  return OutputFinder(launch, footprint, options).run();
}

} // namespace ckpt::gpu::detail
