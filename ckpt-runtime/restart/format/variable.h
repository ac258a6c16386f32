// What versions and masks both say of a variable.
#ifndef CKPT_RUNTIME_RESTART_FORMAT_VARIABLE_H
#define CKPT_RUNTIME_RESTART_FORMAT_VARIABLE_H

#include "restart/base/status.h"

namespace ckpt::restart {

constexpr size_t MaxNameSize = 4096;
/// Sums and products of sizes below this cannot overflow.
constexpr uint64_t MaxBytes = uint64_t(1) << 56;

inline size_t sizeOf(ckpt_type type) {
  constexpr size_t Sizes[] = {1, 4, 8, 4, 8};
  return Sizes[type];
}

inline const char *nameOf(ckpt_type type) {
  constexpr const char *Names[] = {"byte", "int32", "int64", "float", "double"};
  return Names[type];
}

struct Variable {
  String name;
  ckpt_type type = CKPT_BYTE;
  uint64_t count = 0;
  /// The extents, outermost first. Empty if none were given.
  Vector<uint64_t> shape;

  uint64_t bytes() const { return count * sizeOf(type); }
};

bool isShapeOf(const Vector<uint64_t> &shape, uint64_t count);

/// Says how the type or count of \p now differs from that of \p before, which
/// comes from \p place.
Status checkSame(const Variable &now, const Variable &before,
                 const char *place);

/// Finds a variable in a vector that is sorted by name, or returns null.
template <class Variables>
auto *findByName(Variables &variables, std::string_view name) {
  auto *found = std::partition_point(
      variables.begin(), variables.end(),
      [&](const Variable &variable) { return variable.name.view() < name; });
  return found != variables.end() && found->name.view() == name ? found
                                                                : nullptr;
}

/// Consecutive elements.
struct Run {
  uint64_t first, count;

  uint64_t end() const { return first + count; }
};

/// A set of elements, as runs that ascend and do not touch.
class Runs {
public:
  static Runs all(uint64_t count) {
    Runs runs;
    runs.add(0, count);
    return runs;
  }

  /// Adds \p count elements. They must not start before the last run does.
  void add(uint64_t first, uint64_t count = 1);

  const Run *begin() const { return runs.begin(); }
  const Run *end() const { return runs.end(); }
  size_t size() const { return runs.size(); }
  bool empty() const { return runs.empty(); }
  uint64_t elements() const { return total; }

  bool operator==(const Runs &other) const {
    return std::equal(
        begin(), end(), other.begin(), other.end(), [](Run left, Run right) {
          return left.first == right.first && left.count == right.count;
        });
  }
  Runs unitedWith(const Runs &other) const;
  /// Returns the elements below \p count that are not in this set.
  Runs complement(uint64_t count) const;

private:
  Vector<Run> runs;
  uint64_t total = 0;
};

} // namespace ckpt::restart

#endif
