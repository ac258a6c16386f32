// Masks as a tracer would make them.
#ifndef CKPT_TESTS_UNIT_RESTART_MASKS_H
#define CKPT_TESTS_UNIT_RESTART_MASKS_H

#include "restart/mask.h"

#include <string>

/// The elements at which \p picture has one of \p marks.
inline ckpt::restart::Runs runsOf(const std::string &picture,
                                  std::string_view marks) {
  ckpt::restart::Runs runs;
  for (size_t index = 0; index < picture.size(); ++index)
    if (marks.find(picture[index]) != marks.npos)
      runs.add(index);
  return runs;
}

/// An element is '#' if both rules keep it, '0' if only the sound one does, and
/// otherwise '.' if it is scratch or '_' if it is padding.
inline ckpt::restart::Mask maskOf(const char *name, const std::string &picture,
                                  ckpt_type type = CKPT_INT64) {
  ckpt::restart::Mask mask;
  ckpt::restart::MaskedVariable &variable = mask.variables.push({});
  variable.name = name;
  variable.type = type;
  variable.count = picture.size();
  variable.critical = runsOf(picture, "#0");
  variable.nonzero = runsOf(picture, "#");
  variable.scratch = runsOf(picture, ".");
  variable.saves = variable.executions = 1;
  return mask;
}

inline ckpt::restart::Status writeMask(const char *path,
                                       const ckpt::restart::Mask &mask) {
  ckpt::restart::Masks masks;
  masks.push(mask);
  return writeMasks(path, masks);
}

inline ckpt::restart::Status readMask(const char *path,
                                      ckpt::restart::Mask &mask) {
  ckpt::restart::Masks masks;
  CKPT_TRY(readMasks(path, masks));
  mask = masks[0];
  return {};
}

#endif
