#include "spans.h"

#include <algorithm>

namespace ckpt::gpu::detail {

Spans merged(Spans spans) {
  auto isBefore = [](Span a, Span b) { return a.begin < b.begin; };
  if (!std::is_sorted(spans.begin(), spans.end(), isBefore))
    std::sort(spans.begin(), spans.end(), isBefore);
  size_t kept = 0;
  for (Span span : spans) {
    if (span.begin >= span.end)
      continue;
    if (kept && span.begin <= spans[kept - 1].end)
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    else
      spans[kept++] = span;
  }
  spans.resize(kept);
  return spans;
}

Spans without(Spans spans, Spans removed) {
  removed = merged(std::move(removed));
  auto next = removed.begin();
  Spans left;
  for (Span span : merged(std::move(spans))) {
    while (next != removed.end() && next->end <= span.begin)
      ++next;
    for (auto hole = next; hole != removed.end() && hole->begin < span.end;
         ++hole) {
      if (span.begin < hole->begin)
        left.push_back({span.begin, hole->begin});
      span.begin = hole->end;
    }
    if (span.begin < span.end)
      left.push_back(span);
  }
  return left;
}

Spans common(const Spans &a, const Spans &b) {
  return without(a, without(a, b));
}

size_t bytesIn(const Spans &spans) {
  size_t bytes = 0;
  for (Span span : spans)
    bytes += span.bytes();
  return bytes;
}

} // namespace ckpt::gpu::detail
