// What library functions read, as library.calls describes it.
#ifndef CKPT_PASSES_TRACE_LIBRARY_H
#define CKPT_PASSES_TRACE_LIBRARY_H

#include "llvm/IR/InstrTypes.h"

namespace ckpt::trace {

struct Factor {
  enum Kind { Constant, Argument, Result } TheKind;
  uint64_t Number = 0;
};
using Product = llvm::SmallVector<Factor, 2>;

/// A call of the runtime's function __ckpt_trace_NAME.
struct Effect {
  llvm::StringRef Name;
  llvm::SmallVector<Product, 3> Operands;
};

struct Description {
  enum Kind { Effects, Math, MultiplyAdd, Pure } TheKind = Effects;
  llvm::StringRef Derivative;
  /// Whether `Before` is all that is known.
  bool IsPartial = false;
  std::vector<Effect> Before, After;
  /// The effect on each pointer that no other effect names, unless empty.
  llvm::StringRef OnOtherPointers = "borrow";

  /// Those of all effects.
  llvm::SmallVector<Factor> factors() const;
  bool names(unsigned Argument) const;
};

/// Null unless the callee is a library's, and the call fits its description.
const Description *describe(const llvm::CallBase &Call);

} // namespace ckpt::trace

#endif
