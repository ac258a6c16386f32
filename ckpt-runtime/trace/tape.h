// The tape: a node for each value that was computed from saved elements, with
// an edge to each operand. A sweep from its end gives both what must be kept
// and the derivatives.
//
// A node is its edges, and its label is its number. An edge is read backwards:
//
//   [partial: 8 bytes, unless 0, 1 or -1] [distance: 4, if far] [tag: 2]
#ifndef CKPT_RUNTIME_TRACE_TAPE_H
#define CKPT_RUNTIME_TRACE_TAPE_H

#include "trace/abi.h"
#include "trace/budget.h"

#include <cstring>
#include <limits>

namespace ckpt::trace {

constexpr Label NoLabel = 0;
/// Label 1 marks foreign bytes in shadow memory.
constexpr Label FirstLabel = 2;

/// A partial derivative that is not known.
constexpr double Unknown = std::numeric_limits<double>::quiet_NaN();

struct Edge {
  Label from;
  double partial;
};

class Tape {
public:
  Tape();

  /// Returns the label of a value with these operands. A full tape keeps the
  /// operands instead, whatever becomes of the value.
  template <class... Edges> Label derive(Edges... edges) {
    if ((edges.from | ...) == NoLabel)
      return NoLabel;
    ((edges.from = matters(edges) ? edges.from : NoLabel), ...);
    int count = ((edges.from != NoLabel) + ...);
    if (count == 0 ||
        (count == 1 && ((edges.from && edges.partial == 1) || ...)))
      return (edges.from | ...);
    if (!hasRoom(1, sizeof...(edges))) {
      (keep(edges.from), ...);
      return NoLabel;
    }
    uint16_t first = FirstEdge;
    ((edges.from ? (write(edges, first), first = 0) : 0), ...);
    return next++;
  }
  Label depend(Label a, Label b) {
    return passesThrough(a, b) ? a | b : derive(Edge{a, 0}, Edge{b, 0});
  }
  Label mix(Label a, Label b) {
    return a == b || passesThrough(a, b)
               ? a | b
               : derive(Edge{a, Unknown}, Edge{b, Unknown});
  }

  /// Returns a *watch*: a copy of \p label that is kept only if this very value
  /// is used. It is NoLabel if the tape is full.
  Label addWatch(Label label);
  bool isWatch(Label label) const { return test(watches, label); }
  /// Returns a label for the same value, whose use does not keep \p watch.
  static Label unwatched(Label watch) { return watch - 1; }
  static constexpr Label WatchStride = 2;
  /// Whether \p label is a watch, or its unwatched form, on a value that owes
  /// nothing to any saved element. Such a label has no derivative to get wrong,
  /// so it passes unchanged through operations with constants.
  bool isLoose(Label label) const { return test(loose, label); }

  /// Gives consecutive new labels to copies of these values, and returns the
  /// first, or NoLabel if the tape is full.
  Label addCopies(const Label *labels, size_t count);
  static constexpr size_t MaxCopies = 4096;
  /// Reserves consecutive *bare* labels, which have no nodes and so can be used
  /// once the tape is full. Returns the first, or NoLabel if too few are left.
  Label addBareLabels(uint64_t count);

  void keep(Label label) { set(kept, label); }
  bool isKept(Label label) const { return test(kept, label); }

  /// Keeps \p label, and adds it to the sum of all outputs, which is what the
  /// sweep differentiates.
  void output(Label label) {
    if (label == NoLabel)
      return;
    keep(label);
    outputs = derive(Edge{outputs, 1}, Edge{label, 1});
  }

  bool hasNode(Label label) const {
    return label >= FirstLabel && label < next;
  }
  uint64_t nodes() const { return next - FirstLabel; }

private:
  friend class Sweep;

  enum Tag : uint16_t {
    Zero = 0,
    One = 1,
    MinusOne = 2,
    Other = 3,
    KindMask = 3,
    FirstEdge = 4,
    DistanceShift = 3,
    Far = 0xffff >> DistanceShift,
  };
  static constexpr size_t MaxEdgeSize = 14, ChunkSize = 1 << 20;

  struct Chunk {
    char *begin, *end;
  };

  static void set(uint64_t *bits, Label label) {
    bits[label / 64] |= uint64_t(1) << label % 64;
  }
  static bool test(const uint64_t *bits, Label label) {
    return bits[label / 64] >> label % 64 & 1;
  }
  uint64_t *reserveBits() const;

  bool passesThrough(Label a, Label b) const {
    return (a == NoLabel || b == NoLabel) && isLoose(a | b);
  }
  bool matters(Edge edge) const {
    return edge.partial != 0 || !isKept(edge.from);
  }
  bool hasRoom(size_t nodes, size_t edges) {
    return size_t(limit - cursor) >= nodes * edges * MaxEdgeSize || grow();
  }
  bool grow();

  template <class T> void put(T value) {
    std::memcpy(cursor, &value, sizeof value);
    cursor += sizeof value;
  }

  /// An edge from no label has distance 0.
  void write(Edge edge, uint16_t first) {
    uint16_t kind = edge.partial == 1    ? One
                    : edge.partial == -1 ? MinusOne
                    : edge.partial == 0  ? Zero
                                         : Other;
    if (kind == Other)
      put(edge.partial);
    uint32_t distance = edge.from ? next - edge.from : 0;
    if (distance >= Far)
      put(distance);
    put<uint16_t>(std::min<uint32_t>(distance, Far) << DistanceShift | first |
                  kind);
  }

  char *cursor = nullptr, *limit = nullptr;
  Label next = FirstLabel, outputs = NoLabel;
  uint64_t maxLabels, bareLabels = 0;
  /// These have a bit for each label.
  uint64_t *kept, *watches, *loose;
  bool full = false;
  Vector<Chunk> chunks;
};

/// Reads a tape from its end.
class Sweep {
public:
  Sweep(Tape &tape, bool wantsDerivatives);

  /// The last node that step() has visited.
  Label position() const { return label; }
  /// Visits the node before that, and returns the output's derivative by it.
  /// Whether it is kept is then final.
  double step();
  /// Returns false if derivatives were not wanted, or did not fit in memory.
  bool hasDerivatives() const { return isDifferentiating; }

private:
  static constexpr size_t PageSize = 4096;

  template <class T> T get() {
    T value;
    std::memcpy(&value, cursor -= sizeof value, sizeof value);
    return value;
  }
  void accumulate(Label node, double amount);
  double takeDerivative();

  Tape &tape;
  Label label;
  size_t chunk;
  const char *cursor;
  bool isDifferentiating;
  /// Only pages that a visited node refers to are present.
  Vector<double *> derivatives;
};

} // namespace ckpt::trace

#endif
