// A variable of the running program.
#ifndef CKPT_RUNTIME_RESTART_STORE_PROTECTED_H
#define CKPT_RUNTIME_RESTART_STORE_PROTECTED_H

#include "restart/base/buffer.h"
#include "restart/format/variable.h"
#include "restart/store/padding.h"

namespace ckpt::restart {

struct Protected : Variable {
  Memory memory;
  /// Whether it still holds its initial values: no save or restore has used it.
  bool isInitial = true;
  /// A copy of those values, if unchanged elements are to be left out.
  Buffer initial;
  Padding padding;
};

/// Sorted by name.
using ProtectedSet = Vector<Protected>;

inline Status synchronize(const ProtectedSet &variables) {
  Vector<int> done;
  for (const Protected &variable : variables)
    if (!done.contains(variable.memory.device)) {
      CKPT_TRY(variable.memory.synchronize());
      done.push(variable.memory.device);
    }
  return {};
}

} // namespace ckpt::restart

#endif
