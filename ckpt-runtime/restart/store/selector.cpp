#include "restart/store/selector.h"

#include "restart/store/cursor.h"

#include <cstring>

namespace ckpt::restart {

static Status checkFits(const Mask &mask, const ProtectedSet &variables) {
  for (const Protected &variable : variables) {
    const Variable *traced = findByName(mask.variables, variable.name.view());
    if (!traced)
      return error(CKPT_ERROR_MISMATCH, "'%s' is not in the mask",
                   variable.name.c_str());
    CKPT_TRY(checkSame(variable, *traced, "the mask"));
  }
  for (const Variable &traced : mask.variables)
    if (!findByName(variables, traced.name.view()))
      return error(CKPT_ERROR_MISMATCH, "'%s' is in the mask but not protected",
                   traced.name.c_str());
  return {};
}

bool Selector::maskApplies(const ProtectedSet &variables, const char *path) {
  Status status = hasMask ? Status() : readMask(path, mask);
  if (status.ok()) {
    hasMask = true;
    for (MaskedVariable &variable : mask.variables)
      variable.magnitudes = {};
    status = checkFits(mask, variables);
  }
  if (!status.ok() && status.message.view() != lastWarning.view()) {
    warn("saving every element, without the mask '%s': %s", path,
         status.message.c_str());
    lastWarning = status.message;
  }
  return status.ok();
}

/// Sorts the elements of \p run by whether their bits are the same in \p now as
/// in \p initial. Both point at its first element.
template <size_t Size>
static void compare(Run run, const char *now, const char *initial,
                    StoredVariable &variable) {
  // A shorter run would cost more to list than to store.
  constexpr uint64_t LeastBytes = 8;
  auto isSame = [&](uint64_t index) {
    return std::memcmp(now + index * Size, initial + index * Size, Size) == 0;
  };
  for (uint64_t first = 0; first < run.count;) {
    bool same = isSame(first);
    uint64_t end = first + 1;
    while (end < run.count && isSame(end) == same)
      ++end;
    bool omits = same && (end - first) * Size >= LeastBytes;
    (omits ? variable.unchanged : variable.stored)
        .add(run.first + first, end - first);
    first = end;
  }
}

static Status omitUnchanged(const Protected &source, StoredVariable &variable) {
  constexpr uint64_t Step = 1 << 20;
  const size_t size = sizeOf(source.type);
  auto *split = size == 1 ? compare<1> : size == 4 ? compare<4> : compare<8>;
  const Runs wanted = std::exchange(variable.stored, {});
  Cursor cursor(source.memory, wanted, source.type);
  Buffer scratch;
  const char *now = nullptr;
  uint64_t inView = 0;
  for (Run rest : wanted)
    while (rest.count > 0) {
      if (inView == 0) {
        inView = std::min(cursor.left(), Step) / size;
        CKPT_TRY(cursor.view(scratch, inView * size, now));
      }
      uint64_t count = std::min(rest.count, inView);
      split({rest.first, count}, now, source.initial.data() + rest.first * size,
            variable);
      rest = {rest.first + count, rest.count - count};
      now += count * size;
      inView -= count;
    }
  return Cursor({source.initial.data()}, variable.unchanged, source.type)
      .digest(variable.unchangedHash);
}

Status Selector::select(const ProtectedSet &variables, const Options &options,
                        Vector<StoredVariable> &selected) {
  bool isMasked =
      !options.mask.empty() && maskApplies(variables, options.mask.c_str());
  for (const Protected &source : variables) {
    StoredVariable &variable = selected.push({});
    static_cast<Variable &>(variable) = source;
    if (isMasked) {
      const auto *traced = findByName(mask.variables, source.name.view());
      variable.stored =
          options.zeroDerivative ? traced->nonzero : traced->critical;
    } else {
      variable.stored = Runs::all(source.count);
    }
    if (options.skipUnchanged && source.initial.data())
      CKPT_TRY(omitUnchanged(source, variable));
  }
  return {};
}

} // namespace ckpt::restart
