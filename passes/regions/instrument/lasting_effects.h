// A lasting effect is one that no rollback undoes. Code tells the runtime
// before each, while abi::Observed is set, for two reasons. The trial of an
// exception's destructor must have none. And one may synchronise with another
// thread, so a thread in a team must first publish its records.
#ifndef CKPT_PASSES_REGIONS_INSTRUMENT_LASTING_EFFECTS_H
#define CKPT_PASSES_REGIONS_INSTRUMENT_LASTING_EFFECTS_H

#include "regions/effects/table.h"

namespace ckpt {

/// Guards \p I if it is an untracked call, a call to a library that may write
/// output or take a lock, or a clone's write to a preserved global.
void guardLastingEffect(llvm::Instruction &I, const EffectsTable &Table);

} // namespace ckpt

#endif
