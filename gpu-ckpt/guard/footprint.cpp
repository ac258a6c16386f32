// Evaluates each access of a kernel to spans of addresses. An access to a tile
// of a matrix is split into its rows, so that the gaps are not backed up.

#include "footprint.h"

#include "formula.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace ckpt::gpu::detail {
namespace {

/// A span costs the host time, so a tile is split into its rows only within
/// these limits. Rows that are aligned alike can share a launch.
constexpr Int MaxRows = 4096, LeastRow = 256, LeastSavingPerRow = 512;
constexpr Int RowAlignment = 16;

/// The bytes of an access, from its lowest address to its highest.
Interval hullOf(const System &system, const Form &address, Int bytes) {
  return {system.lower(address), system.upper(address) + bytes - 1};
}

Int sizeOf(Interval interval) { return interval.high - interval.low + 1; }

unsigned widestOf(const Form &form) {
  assert(!form.isConstant());
  unsigned widest = __builtin_ctz(form.variables);
  forEachBit(form.variables, [&](unsigned v) {
    if (std::abs(form.coefficients[v]) > std::abs(form.coefficients[widest]))
      widest = v;
  });
  return widest;
}

/// Returns intervals that cover `address`. It tries each way to write the
/// address as pitch * row + column with gaps between the rows, and takes the
/// one that covers the fewest bytes.
std::vector<Interval> rowsOf(const System &system, const Form &address,
                             Int bytes) {
  Interval hull = hullOf(system, address, bytes);
  std::vector<Interval> best = {hull};
  Int fewest = sizeOf(hull);
  Form rows, column = address;
  while (!column.isConstant() && fewest > LeastRow + LeastSavingPerRow) {
    unsigned widest = widestOf(column);
    rows.set(widest, column.coefficients[widest]);
    column.set(widest, 0);
    int64_t pitch = rows.divisor();
    Int width = sizeOf(hullOf(system, column, bytes));
    if (pitch % RowAlignment || width >= pitch || width < LeastRow)
      continue;
    Interval numbers = system.range(rows.dividedBy(pitch));
    if (sizeOf(numbers) > MaxRows)
      break;
    std::vector<Interval> inRow = rowsOf(system, column, bytes);
    Int count = sizeOf(numbers) * inRow.size(), kept = 0;
    for (Interval part : inRow)
      kept += sizeOf(part) * sizeOf(numbers);
    if (count > MaxRows || kept >= fewest ||
        sizeOf(hull) - kept < count * LeastSavingPerRow)
      continue;
    fewest = kept;
    best.clear();
    for (Int row = numbers.low; row <= numbers.high; ++row)
      for (Interval part : inRow)
        best.push_back({std::max(hull.low, row * pitch + part.low),
                        std::min(hull.high, row * pitch + part.high)});
  }
  return best;
}

Span spanOf(Interval bytes) {
  return {uintptr_t(bytes.low), uintptr_t(bytes.high + 1)};
}

/// Adds the bytes that `access` may touch to `reach`. Returns false if they
/// may be anywhere.
bool evaluate(const abi::Access &access, const char *pointer,
              Evaluator evaluator, Footprint::Reach &reach,
              Footprint &footprint) {
  if (!evaluator.assume(access.given))
    return true;
  if (access.kind != abi::Access::Read)
    footprint.writers.push_back(pointer);
  if (!access.address)
    return false;
  // The address is read as signed, since a null pointer may be given a negative
  // index.
  Form address = evaluator.number(access.address, true);
  const System &system = evaluator.system();
  Interval hull = hullOf(system, address, access.bytes);
  if (hull.low < 0 || hull.high > INT64_MAX)
    return false;
  for (Interval row : rowsOf(system, address, access.bytes))
    reach.spans.push_back(spanOf(row));
  reach.hulls.emplace_back(pointer, spanOf(hull));
  if (!spanOf(hull).holds(pointer))
    footprint.offsets.push_back({pointer, spanOf(hull)});
  if (access.kind == abi::Access::MustWrite && evaluator.isComplete())
    if (std::optional<Interval> all = system.denseRange(address, access.bytes))
      footprint.mustWrite.push_back(
          spanOf({all->low, all->high + access.bytes - 1}));
  return true;
}

Footprint wholeFootprint(const abi::Launch &launch) {
  Footprint footprint;
  for (size_t i = 0; i < launch.kernel->slotCount; ++i) {
    const abi::PointerSlot &slot = launch.kernel->slots[i];
    const char *pointer = pointerIn(launch, slot.argument, slot.offset);
    footprint.reads.anywhereFrom.push_back(pointer);
    if (slot.elementSize)
      footprint.writers.push_back(pointer);
  }
  footprint.writes.spans = {{0, UINTPTR_MAX}};
  return footprint;
}

} // namespace

char *pointerIn(const abi::Launch &launch, uint32_t argument, uint32_t offset) {
  char *pointer = nullptr;
  std::memcpy(&pointer,
              static_cast<char *>(launch.arguments[argument]) + offset,
              sizeof pointer);
  return pointer;
}

Footprint footprintOf(const abi::Launch &launch) {
  const abi::Kernel &kernel = *launch.kernel;
  if (!kernel.nodes)
    return wholeFootprint(launch);
  Footprint footprint;
  for (size_t i = 0; i < kernel.accessCount; ++i) {
    const abi::Access &access = kernel.accesses[i];
    Footprint::Reach &reach =
        access.kind == abi::Access::Read ? footprint.reads : footprint.writes;
    const char *pointer = pointerIn(launch, access.argument, access.offset);
    std::vector<const void *> &lost = reach.anywhereFrom;
    if (!pointer || std::find(lost.begin(), lost.end(), pointer) != lost.end())
      continue;
    try {
      if (!evaluate(access, pointer, Evaluator(kernel.nodes, launch), reach,
                    footprint))
        lost.push_back(pointer);
    } catch (const TooComplex &) {
      lost.push_back(pointer);
    }
  }
  footprint.writers.insert(footprint.writers.end(),
                           footprint.writes.anywhereFrom.begin(),
                           footprint.writes.anywhereFrom.end());
  for (Spans *spans :
       {&footprint.reads.spans, &footprint.writes.spans, &footprint.mustWrite})
    *spans = merged(std::move(*spans));
  return footprint;
}

} // namespace ckpt::gpu::detail
