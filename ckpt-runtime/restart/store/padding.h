// The initial values of the elements that a mask's trace never touched.
//
// A restart gives those elements their initial values again, so a save may drop
// only the ones that still have them. Zeros take no memory here.
#ifndef CKPT_RUNTIME_RESTART_STORE_PADDING_H
#define CKPT_RUNTIME_RESTART_STORE_PADDING_H

#include "restart/base/buffer.h"
#include "restart/format/variable.h"
#include "restart/store/memory.h"

namespace ckpt::restart {

class Padding {
public:
  /// Takes the present values of \p runs as their initial ones.
  Status remember(Memory memory, ckpt_type type, Runs runs);
  /// Takes the initial values of \p runs to be zero.
  Status assumeZero(ckpt_type type, Runs runs);
  const Runs &elements() const { return known; }

  Status findChanged(Memory memory, ckpt_type type, Runs &changed) const;
  /// Gives the elements their initial values again.
  Status reset(Memory memory, ckpt_type type) const;

private:
  template <class Visit>
  Status forEachChange(Memory memory, ckpt_type type, Visit visit) const;

  Runs known;
  /// The values of those elements, one after another.
  Buffer values;
};

} // namespace ckpt::restart

#endif
