// What the commands that take masks share.
#ifndef CKPT_TOOLS_CKPT_MASK_MASKS_H
#define CKPT_TOOLS_CKPT_MASK_MASKS_H

#include "restart/mask.h"

#include "llvm/Support/Error.h"

namespace ckpt::tool {

llvm::Expected<restart::Masks> loadMasks(llvm::StringRef Path);

/// The bytes of some variables, and how many of them each rule keeps.
struct Savings {
  uint64_t All = 0, Critical = 0, Nonzero = 0;

  void add(const restart::MaskedVariable &Variable);
  /// Returns the share saved by keeping only \p Kept, such as "14.8%".
  std::string savedWith(uint64_t Kept) const;
};

/// Returns the type and extents, such as "double[12][13]".
std::string declarationOf(const restart::Variable &Variable);

} // namespace ckpt::tool

#endif
