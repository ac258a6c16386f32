#include "restart/store/selector.h"

#include "restart/store/cursor.h"

#include <cstring>

namespace ckpt::restart {

enum class Counts { MustFit, MayDiffer };

static Status checkFits(const Mask &mask, const ProtectedSet &variables,
                        Counts counts) {
  for (const Protected &variable : variables) {
    const Variable *traced = findByName(mask.variables, variable.name.view());
    if (!traced)
      return error(CKPT_ERROR_MISMATCH, "'%s' is not in the mask",
                   variable.name.c_str());
    if (counts == Counts::MustFit || variable.type != traced->type)
      CKPT_TRY(checkSame(variable, *traced, "the mask"));
  }
  for (const Variable &traced : mask.variables)
    if (!findByName(variables, traced.name.view()))
      return error(CKPT_ERROR_MISMATCH, "'%s' is in the mask but not protected",
                   traced.name.c_str());
  return {};
}

/// Whether nothing of the variable is needed, and most of it is overwritten
/// from save to save. The rest is then a border, such as a stencil leaves.
static bool isScratchAsAWhole(const MaskedVariable &traced) {
  return traced.critical.empty() &&
         2 * traced.scratch.elements() >= traced.count;
}

/// Makes a mask for variables that were traced only at other sizes. One that no
/// trace needed is all scratch, or else all padding, and any other is critical.
/// \p losesSavings says whether the traces drop more than that.
static Mask resize(const Masks &masks, const ProtectedSet &variables,
                   bool &losesSavings) {
  Vector<const Mask *> alike;
  for (const Mask &mask : masks)
    if (checkFits(mask, variables, Counts::MayDiffer).ok())
      alike.push(&mask);
  Mask result;
  for (const Protected &source : variables) {
    bool isSeen = false, isScratch = true, isNeeded = false, dropsSome = false;
    for (const Mask *mask : alike) {
      const auto &traced = *findByName(mask->variables, source.name.view());
      // A rank that had none of it has seen nothing.
      isSeen |= traced.count > 0;
      isScratch &= isScratchAsAWhole(traced);
      isNeeded |= !traced.critical.empty();
      dropsSome |= traced.critical.elements() < traced.count;
    }
    MaskedVariable &variable = result.variables.push({});
    static_cast<Variable &>(variable) = source;
    if (isNeeded || !isSeen) {
      variable.critical = variable.nonzero = Runs::all(source.count);
      losesSavings |= dropsSome;
    } else if (isScratch) {
      variable.scratch = Runs::all(source.count);
    }
  }
  return result;
}

Status Selector::findMask(const ProtectedSet &variables, const String &path,
                          const Mask *&mask) {
  if (masks.empty()) {
    CKPT_TRY(readMasks(path.c_str(), masks));
    for (Mask &part : masks)
      for (MaskedVariable &variable : part.variables)
        variable.magnitudes = {};
  }
  Status misfit;
  lostByResizing = {};
  for (const Mask &part : masks) {
    misfit = checkFits(part, variables, Counts::MustFit);
    mask = &part;
    if (misfit.ok())
      return {};
  }
  bool losesSavings = false;
  mask = &(resized = resize(masks, variables, losesSavings));
  if (losesSavings)
    lostByResizing = format("the mask '%s' was traced at another size, so it "
                            "drops only whole variables: %s",
                            path.c_str(), misfit.message.c_str());
  bool dropsAny = resized.variables.findIf([](const MaskedVariable &variable) {
    return variable.critical.elements() < variable.count;
  });
  return dropsAny ? Status() : misfit;
}

void Selector::warnOnce(const String &text) {
  // A count in the text may change at every save.
  constexpr size_t MostWarnings = 8;
  if (!text.empty() && warnings.size() < MostWarnings &&
      !warnings.findIf(
          [&](const String &given) { return given.view() == text.view(); }))
    warn("%s", warnings.push(text).c_str());
}

Status Selector::rememberPadding(ProtectedSet &variables,
                                 const Options &options) {
  const Mask *mask;
  if (options.mask.empty() || !findMask(variables, options.mask, mask).ok())
    return {};
  for (Protected &variable : variables)
    if (variable.isInitial)
      CKPT_TRY(variable.padding.remember(
          variable.memory, variable.type,
          findByName(mask->variables, variable.name.view())->padding()));
  return {};
}

/// Sets \p leavesTrace if the padding has changed in a way that no trace saw.
Status Selector::addChangedPadding(const Protected &source,
                                   const MaskedVariable &traced, Runs &stored,
                                   bool &leavesTrace) {
  const Runs padding = traced.padding();
  const bool hasInitialValues = padding == source.padding.elements();
  Runs changed = padding;
  if (hasInitialValues)
    CKPT_TRY(source.padding.findChanged(source.memory, source.type, changed));
  if (changed.empty())
    return {};
  Hash hash;
  CKPT_TRY(Cursor(source.memory, padding, source.type).digest(hash));
  leavesTrace = hash != traced.paddingHash;
  // A run that starts without a restore may initialise what a restart does not,
  // so the trace's values cannot stand in for the initial ones, except for
  // zeros.
  if (!hasInitialValues && !leavesTrace) {
    Padding zeros;
    CKPT_TRY(zeros.assumeZero(source.type, padding));
    CKPT_TRY(zeros.findChanged(source.memory, source.type, changed));
  }
  if (!traced.knowsScratch)
    warnOnce("the mask is of format 1, which cannot tell scratch from elements "
             "that its trace never reached, so it drops only what is still as "
             "initialised. Another traced run will bring it up to date");
  stored = stored.unitedWith(changed);
  return {};
}

/// Lets a restore check that it has the initial values that the save relied on.
static Status notePadding(const Protected &source, const MaskedVariable &traced,
                          StoredVariable &variable) {
  variable.padding = traced.critical.unitedWith(traced.scratch)
                         .unitedWith(variable.stored)
                         .complement(source.count);
  return Cursor(source.memory, variable.padding, source.type)
      .digest(variable.paddingHash);
}

Status Selector::applyMask(const ProtectedSet &variables, const Mask &mask,
                           const Options &options, Manifest &manifest) {
  const Protected *outgrown = nullptr;
  for (size_t index = 0; index < variables.size(); ++index) {
    const MaskedVariable &traced = mask.variables[index];
    assert(traced.name.view() == variables[index].name.view() &&
           "both are sorted by name");
    Runs &stored = manifest.variables[index].stored;
    stored = options.zeroDerivative ? traced.nonzero : traced.critical;
    bool leavesTrace = false;
    CKPT_TRY(addChangedPadding(variables[index], traced, stored, leavesTrace));
    CKPT_TRY(notePadding(variables[index], traced, manifest.variables[index]));
    if (leavesTrace && !outgrown)
      outgrown = &variables[index];
  }
  // Data has then spread to where it never was in the trace. It may also have
  // come to rest in elements that it only passed through there.
  for (size_t index = 0; outgrown && index < variables.size(); ++index) {
    const MaskedVariable &traced = mask.variables[index];
    if (traced.critical.empty() || traced.scratch.empty())
      continue;
    Runs &stored = manifest.variables[index].stored;
    stored = stored.unitedWith(traced.scratch);
    warnOnce(format("'%s' has changed where the mask's trace left it alone, so "
                    "saves keep the scratch elements that lie beside needed "
                    "ones. A longer trace would drop more",
                    outgrown->name.c_str()));
  }
  return {};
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
  const size_t size = sizeOf(source.type);
  auto *split = size == 1 ? compare<1> : size == 4 ? compare<4> : compare<8>;
  const Runs wanted = std::exchange(variable.stored, {});
  CKPT_TRY(forEachPiece(
      source.memory, wanted, source.type, [&](Run piece, const char *now) {
        split(piece, now, source.initial.data() + piece.first * size, variable);
      }));
  return Cursor({source.initial.data()}, variable.unchanged, source.type)
      .digest(variable.unchangedHash);
}

Status Selector::select(const ProtectedSet &variables, const Options &options,
                        Manifest &manifest) {
  for (const Protected &source : variables) {
    StoredVariable &variable = manifest.variables.push({});
    static_cast<Variable &>(variable) = source;
    variable.stored = Runs::all(source.count);
  }
  if (!options.mask.empty()) {
    const Mask *mask = nullptr;
    Status found = findMask(variables, options.mask, mask);
    warnOnce(found.ok()
                 ? lostByResizing
                 : format("saving every element, without the mask '%s': %s",
                          options.mask.c_str(), found.message.c_str()));
    if (found.ok())
      CKPT_TRY(applyMask(variables, *mask, options, manifest));
  }
  for (size_t index = 0; index < variables.size(); ++index)
    if (options.skipUnchanged && variables[index].initial.data())
      CKPT_TRY(omitUnchanged(variables[index], manifest.variables[index]));
  return {};
}

} // namespace ckpt::restart
