// Masks: which elements of each variable a restart needs. The tracer writes
// them, and the store and `ckpt report` read them.
#ifndef CKPT_RUNTIME_RESTART_MASK_H
#define CKPT_RUNTIME_RESTART_MASK_H

#include "restart/format/encoding.h"

namespace ckpt::restart {

/// Packs a derivative's magnitude in a byte, which grows with the magnitude:
/// 0 is exactly zero, 255 is not finite, and any other `n` is about 2^(n-128).
uint8_t encodeMagnitude(double derivative);
double decodeMagnitude(uint8_t magnitude);

struct MaskedVariable : Variable {
  /// The elements that the sound analysis keeps.
  Runs critical;
  /// The elements that the zero-derivative rule keeps.
  Runs nonzero;
  /// The elements that the program was seen to overwrite from save to save.
  Runs scratch;
  /// False if all traces come from a mask of format 1, which has no `scratch`.
  bool knowsScratch = true;
  /// The digest of the values that the padding had in a trace, or zero.
  Hash paddingHash;
  /// The magnitude of each element's derivative, or empty if there are none.
  Vector<uint8_t> magnitudes;
  /// How many traced saves, and runs of the program, this is the union of.
  uint64_t saves = 0, executions = 0;

  /// Returns the elements that are neither critical nor scratch. The trace says
  /// nothing about what they may come to hold.
  Runs padding() const {
    return critical.unitedWith(scratch).complement(count);
  }
};

/// What is known of one set of variables, at one size.
struct Mask {
  /// No two have the same name. readMasks sorts them by name.
  Vector<MaskedVariable> variables;
  /// Whether it was traced by a rank, whose fellows may protect other things.
  bool isOfRanks = false;

  const MaskedVariable *find(std::string_view name) const;

  /// Adds the elements that \p other keeps. Fails, and changes nothing, unless
  /// the two have the same names, types and counts.
  Status unite(const Mask &other);
};

/// The contents of a mask file. Only ranks give it more than one part.
using Masks = Vector<Mask>;

/// Unites \p mask with the part that has the same variables. If there is none,
/// that is an error unless both come from ranks, and \p mask is a new part.
Status addMask(Masks &masks, const Mask &mask);

/// Whether the file starts as a mask does. It may yet be damaged.
bool looksLikeMask(const char *path);

/// The status is CKPT_NONE if there is no such file.
Status readMasks(const char *path, Masks &masks);

/// Returns the bytes of a mask file.
Vector<char> encodeMasks(const Masks &masks);
/// Replaces the file whole or not at all.
Status writeMasks(const char *path, const Masks &masks);

} // namespace ckpt::restart

#endif
