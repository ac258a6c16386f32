// A variable's mask as a grid of cells that is small enough to draw.
#ifndef CKPT_TOOLS_CKPT_MASK_PICTURE_H
#define CKPT_TOOLS_CKPT_MASK_PICTURE_H

#include "restart/mask.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/JSON.h"

namespace ckpt::tool {

/// Lays \p Variable out as \p Shape, and merges neighbours until there are at
/// most \p MaxCells. report/pages/mask.html says what the fields mean.
llvm::json::Object pictureOf(const restart::MaskedVariable &Variable,
                             llvm::ArrayRef<uint64_t> Shape, uint64_t MaxCells);

} // namespace ckpt::tool

#endif
