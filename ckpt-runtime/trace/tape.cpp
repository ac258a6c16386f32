#include "trace/tape.h"

#include <cassert>

namespace ckpt::trace {

/// A node takes at least two bytes, which leaves half for bare labels.
Tape::Tape()
    : maxLabels(std::min<uint64_t>(budget.limit, UINT32_MAX)),
      kept(reserveBits()), watches(reserveBits()), loose(reserveBits()) {
  keep(NoLabel);
}

uint64_t *Tape::reserveBits() const {
  return static_cast<uint64_t *>(reserve(maxLabels / 8 + 8));
}

bool Tape::grow() {
  if (full)
    return false;
  // An eighth is left for the shadow's growth and for the sweep.
  full = !budget.allows(ChunkSize + budget.limit / 8) ||
         next + ChunkSize > maxLabels / 8 * 7;
  if (full) {
    budget.ranOut = true;
    limit = cursor;
    return false;
  }
  if (!chunks.empty())
    chunks.back().end = cursor;
  // Each node of the new chunk will also take a bit of `kept`.
  budget.charge(ChunkSize / 2 / 8);
  cursor = static_cast<char *>(allocate(ChunkSize));
  limit = cursor + ChunkSize;
  chunks.push_back({cursor, cursor});
  return true;
}

Label Tape::addCopies(const Label *labels, size_t count) {
  static_assert(MaxCopies * MaxEdgeSize <= ChunkSize);
  assert(count <= MaxCopies && "the copies must fit in one chunk");
  if (!hasRoom(count, 1))
    return NoLabel;
  for (size_t i = 0; i < count; ++i, ++next)
    write({labels[i], 1}, FirstEdge);
  return next - count;
}

Label Tape::addWatch(Label label) {
  if (!hasRoom(WatchStride, 1))
    return NoLabel;
  const Label copies[WatchStride] = {label, next};
  const Label watch = addCopies(copies, WatchStride) + 1;
  set(watches, watch);
  if (label == NoLabel || isLoose(label)) {
    set(loose, watch);
    set(loose, unwatched(watch));
  }
  return watch;
}

Label Tape::addBareLabels(uint64_t count) {
  uint64_t first = next + bareLabels;
  if (count > maxLabels - first)
    return NoLabel;
  bareLabels += count;
  return first;
}

Sweep::Sweep(Tape &tape, bool wantsDerivatives)
    : tape(tape), label(tape.next), chunk(tape.chunks.size() - 1),
      cursor(tape.cursor), isDifferentiating(wantsDerivatives),
      derivatives(tape.next / PageSize + 1) {
  if (tape.outputs)
    accumulate(tape.outputs, 1);
}

void Sweep::accumulate(Label node, double amount) {
  double *&page = derivatives[node / PageSize];
  if (!page) {
    isDifferentiating =
        isDifferentiating && budget.allows(PageSize * sizeof(double));
    if (!isDifferentiating)
      return;
    page = static_cast<double *>(allocate(PageSize * sizeof(double)));
  }
  page[node % PageSize] += amount;
}

double Sweep::takeDerivative() {
  double *page = derivatives[label / PageSize];
  if (!page)
    return 0;
  double derivative = page[label % PageSize];
  if (label % PageSize == 0)
    release(page, PageSize * sizeof(double));
  return derivative;
}

double Sweep::step() {
  assert(label > FirstLabel && "the sweep is at the start of the tape");
  if (cursor == tape.chunks[chunk].begin)
    cursor = tape.chunks[--chunk].end;
  bool isKept = tape.isKept(--label);
  double derivative = takeDerivative();

  for (uint16_t tag = 0; !(tag & Tape::FirstEdge);) {
    tag = get<uint16_t>();
    uint32_t distance = tag >> Tape::DistanceShift;
    if (distance == Tape::Far)
      distance = get<uint32_t>();
    constexpr double Partials[] = {0, 1, -1};
    unsigned kind = tag & Tape::KindMask;
    double partial = kind == Tape::Other ? get<double>() : Partials[kind];
    if (distance == 0)
      continue;
    if (isKept)
      tape.keep(label - distance);
    // Zero times an infinite or unknown factor is still zero.
    if (derivative != 0 && partial != 0)
      accumulate(label - distance, derivative * partial);
  }
  return derivative;
}

} // namespace ckpt::trace
