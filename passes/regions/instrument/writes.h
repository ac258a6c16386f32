// Emits the backups for one instruction that writes memory itself.
#ifndef CKPT_PASSES_REGIONS_INSTRUMENT_WRITES_H
#define CKPT_PASSES_REGIONS_INSTRUMENT_WRITES_H

#include "llvm/IR/IRBuilder.h"

namespace ckpt {

/// Returns the address that \p I writes, or null if it is not one scalar
/// operand.
llvm::Value *writtenAddress(llvm::Instruction &I);

/// Emits the backups for \p I, which must not be a call to an ordinary
/// function. If its writes cannot be determined, the region is marked as having
/// run unknown code.
void backUpWrites(llvm::Instruction &I);

/// Whether \p I is an atomic operation or a barrier that may let another thread
/// see the earlier writes of this one.
bool isRelease(const llvm::Instruction &I);

} // namespace ckpt

#endif
