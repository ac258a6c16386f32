// Decides which bytes a guard backs up and which it checksums, from a launch's
// clauses, its pointer arguments and its kernel's footprint.

#include "extents.h"

#include "arguments.h"
#include "error.h"
#include "layout.h"
#include "outputs.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace ckpt::gpu::detail {
namespace {

/// Returns the memory that is reached through a pointer which lies in another
/// allocation, as `array - 1` may.
Spans foreignSpans(const Footprint &footprint) {
  Spans foreign;
  for (auto [pointer, reached] : footprint.offsets)
    if (common({reached}, {allocationAround(pointer)}).empty())
      append(foreign, common({reached}, {allocationAround(reached.data())}));
  return foreign;
}

/// Whether a pointer whose reach is not known lies past the start of its
/// allocation, and so may be meant for the next.
bool mayBeForeign(const Footprint::Reach &reach) {
  return std::any_of(reach.anywhereFrom.begin(), reach.anywhereFrom.end(),
                     [](const void *pointer) {
                       return allocationAround(pointer).data() != pointer;
                     });
}

Spans sectionsOf(Items<abi::Output> items) {
  Spans sections;
  for (const abi::Output &item : items)
    if (!item.isVariable && item.count != abi::WholeAllocation)
      sections.push_back(Span::at(item.data, item.count * item.elementSize));
  return sections;
}

/// Whether one of `spans` starts in `allocation`.
bool startsIn(Span allocation, const Spans &spans) {
  return std::any_of(spans.begin(), spans.end(),
                     [&](Span span) { return allocation.holds(span.data()); });
}

/// The bytes of `outputs` that the launch may write, in whole chunks: a store
/// of a struct may include its padding.
Spans writtenSpans(const abi::Launch &launch, const Footprint &footprint) {
  Spans written;
  for (Span span : footprint.writes.spans)
    written.push_back({span.begin / ChunkSize * ChunkSize,
                       std::max(span.end, span.end + -span.end % ChunkSize)});
  Items named = outClauseOf(launch);
  for (const void *pointer : footprint.writes.anywhereFrom)
    written.push_back(allocationAround(pointer));
  // A section may lie in another mapping than its pointer does.
  if (!footprint.writes.anywhereFrom.empty())
    append(written, sectionsOf(named));
  for (Items items : {named, writtenVariablesOf(launch)})
    for (const abi::Output &item : items)
      if (item.isVariable)
        written.push_back(variableOf(launch, item.data));
  return merged(written);
}

/// Keeps the elements of the outputs that touch `written`. An output that is
/// nearly all written stays whole, so that its executions can overlap.
void narrow(Extents &extents, const Spans &written) {
  // Saving less than one part in this many is not worth losing the overlap.
  constexpr size_t NearlyAll = 16;
  for (const Output &output : std::exchange(extents.outputs, {})) {
    size_t size = output.element_size, bytes = output.count * size;
    Spans parts = common({Span::at(output.data, bytes)}, written);
    if (bytes - bytesIn(parts) <= bytes / NearlyAll) {
      extents.outputs.push_back(output);
      continue;
    }
    extents.hasRows |= parts.size() > 1;
    for (Span part : parts) {
      size_t first = (part.data() - beginOf(output)) / size;
      size_t end = (part.end - uintptr_t(output.data) + size - 1) / size;
      extents.outputs.push_back(
          {beginOf(output) + first * size, end - first, size, output.element});
    }
  }
}

Spans variablesReadBy(const abi::Launch &launch) {
  const abi::Kernel *kernel = launch.kernel;
  Spans variables;
  for (size_t i = 0; i < kernel->variableCount; ++i)
    variables.push_back(variableOf(launch, kernel->variables[i]));
  return variables;
}

/// Returns the memory to checksum: what the kernel can read, and what the `in`
/// clause names. If a clause gives a section, other work may be writing the
/// rest of that allocation, so the rest is never included by default. A clause
/// may name anything, so only device memory counts.
Spans inputsOf(const abi::Launch &launch, const Footprint &footprint) {
  Items<abi::Output> named = {launch.inputs, launch.inputCount};
  Spans given = sectionsOf(named), sections = given;
  append(sections, sectionsOf({launch.outputs, launch.outputCount}));

  Spans inputs, passed;
  auto addWhole = [&](const void *pointer) {
    if (Span whole = allocationAround(pointer); !startsIn(whole, sections))
      inputs.push_back(whole);
  };
  for (const abi::PointerSlot &slot : slotsOf(launch)) {
    Span whole =
        allocationAround(pointerIn(launch, slot.argument, slot.offset));
    if (!startsIn(whole, given))
      passed.push_back(whole);
  }
  append(inputs, common(passed, footprint.reads.spans));
  for (const void *pointer : footprint.reads.anywhereFrom)
    addWhole(pointer);
  for (Span section : given)
    append(inputs, common({section}, {allocationAround(section.data())}));
  for (const abi::Output &item : named)
    if (item.isVariable)
      inputs.push_back(variableOf(launch, item.data));
    else if (item.count == abi::WholeAllocation &&
             common(passed, {Span::at(item.data, 1)}).empty())
      addWhole(item.data);
  return inputs;
}

/// Adds each live allocation that this or an earlier guard has looked after.
void watchAllSeen(Extents &extents, Stream stream) {
  // A captured graph may be launched after those allocations are freed.
  if (checking() != Checking::all || isCapturing(stream))
    return;
  static std::mutex mutex;
  static auto *seen = new std::map<int, std::set<uintptr_t>>;
  int device = currentDevice();
  std::lock_guard lock(mutex);
  std::set<uintptr_t> &starts = (*seen)[device];
  append(extents.watched, spansOf(extents.outputs));
  for (Span span : extents.watched)
    starts.insert(span.begin);
  for (uintptr_t start : std::exchange(starts, {}))
    if (Span whole = allocationAround(reinterpret_cast<void *>(start));
        whole.bytes() && starts.insert(whole.begin).second)
      extents.watched.push_back(whole);
}

void warnIfToleranceIsVain(const std::vector<Output> &outputs,
                           const Options &options) {
  static std::once_flag once;
  if (options.tolerance > 0 && !outputs.empty() &&
      std::all_of(outputs.begin(), outputs.end(),
                  [](const Output &o) { return o.element == Element::bits; }))
    std::call_once(once, [] {
      std::fputs("ckpt: warning: a guard's tolerance has no effect, because no "
                 "output has a floating-point type\n",
                 stderr);
    });
}

} // namespace

Checking checking() {
  static const Checking chosen = [] {
    const char *setting = std::getenv("CKPT_GPU_CHECK_INPUTS");
    std::string word = setting && *setting ? setting : "1";
    if (word != "0" && word != "1" && word != "all")
      throw Error(Status::invalid_argument,
                  "CKPT_GPU_CHECK_INPUTS is '" + word + "'; give 0, 1 or all");
    return word == "0"   ? Checking::none
           : word == "1" ? Checking::inputs
                         : Checking::all;
  }();
  return chosen;
}

Extents extentsOf(const std::vector<Output> &outputs,
                  const std::vector<Input> &inputs, const Options &options) {
  AllocationCache cache;
  warnIfToleranceIsVain(outputs, options);
  for (size_t i = 0; i < outputs.size(); ++i)
    checkOutput(outputs[i], "output " + std::to_string(i), options);
  Extents extents;
  extents.outputs = outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input &input = inputs[i];
    checkOutput(
        {const_cast<void *>(input.data), input.count, input.element_size},
        "input " + std::to_string(i), options);
    if (checking() != Checking::none)
      extents.watched.push_back(
          Span::at(input.data, input.count * input.element_size));
  }
  watchAllSeen(extents, options.stream);
  return extents;
}

Extents extentsOf(const abi::Launch &launch, const Options &options) {
  Extents extents;
  const Footprint &footprint = extents.footprint = footprintOf(launch);
  extents.outputs = outputsOf(launch, footprint, options);
  Spans variables = variablesReadBy(launch), foreign = foreignSpans(footprint);
  extents.hasDoubtfulPointer = !foreign.empty() ||
                               mayBeForeign(footprint.reads) ||
                               mayBeForeign(footprint.writes);
  if (checking() != Checking::none) {
    extents.watched = inputsOf(launch, footprint);
    append(extents.watched, variables);
    append(extents.watched, foreign);
    // No vote sees a stray store that misses the footprint.
    append(extents.watched, spansOf(extents.outputs));
  }
  narrow(extents, writtenSpans(launch, footprint));

  Spans read = footprint.reads.spans;
  append(read, variables);
  for (const void *pointer : footprint.reads.anywhereFrom)
    read.push_back(allocationAround(pointer));
  if (!footprint.reads.anywhereFrom.empty())
    append(read, sectionsOf({launch.outputs, launch.outputCount}));
  extents.overwritten = without(footprint.mustWrite, read);
  watchAllSeen(extents, options.stream);
  return extents;
}

} // namespace ckpt::gpu::detail
