// Exports a stored variable in NumPy's .npy format, version 1.0.
#ifndef CKPT_TOOLS_CKPT_STORE_NPY_H
#define CKPT_TOOLS_CKPT_STORE_NPY_H

#include "store/survey.h"

namespace ckpt::tool {

/// Elements that are not stored become NaN, or 0 in an array of integers.
llvm::Error writeNpy(llvm::StringRef Path, restart::Reader &Reader,
                     const restart::StoredVariable &Variable);

} // namespace ckpt::tool

#endif
