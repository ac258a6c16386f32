// Chooses which elements a save stores: those that the mask keeps, and any
// padding that has changed, less those that still have their initial values.
#ifndef CKPT_RUNTIME_RESTART_STORE_SELECTOR_H
#define CKPT_RUNTIME_RESTART_STORE_SELECTOR_H

#include "restart/format/manifest.h"
#include "restart/mask.h"
#include "restart/store/options.h"
#include "restart/store/protected.h"

namespace ckpt::restart {

class Selector {
public:
  /// Remembers the padding of the variables that still have their initial
  /// values.
  Status rememberPadding(ProtectedSet &variables, const Options &options);

  /// Gives \p manifest one variable, with no blocks yet, for each that is
  /// protected.
  Status select(const ProtectedSet &variables, const Options &options,
                Manifest &manifest);

private:
  /// Gives the part of the mask at \p path that applies to the variables, or
  /// says why none does. A part for other sizes lives in `resized`.
  Status findMask(const ProtectedSet &variables, const String &path,
                  const Mask *&mask);
  Status addChangedPadding(const Protected &source,
                           const MaskedVariable &traced, Runs &stored,
                           bool &leavesTrace);
  Status applyMask(const ProtectedSet &variables, const Mask &mask,
                   const Options &options, Manifest &manifest);
  void warnOnce(const String &text);

  Masks masks;
  Mask resized;
  /// A warning to go with `resized`, or empty.
  String lostByResizing;
  Vector<String> warnings;
};

} // namespace ckpt::restart

#endif
