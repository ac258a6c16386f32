// Twins for the C++ library, which ckpt did not compile.
//
// With -ckpt-library=TABLE, a module's definitions only stand in for the
// library's functions of the same names. The object file holds their twins, and
// lists them in the symbol TABLE, but defines none of those names. So code
// outside regions still runs the library's own. See abi::LibraryTwin.
#ifndef CKPT_PASSES_INSTRUMENT_LIBRARY_H
#define CKPT_PASSES_INSTRUMENT_LIBRARY_H

#include "llvm/IR/Module.h"

namespace ckpt {

struct TwinPair {
  llvm::Function *Original, *Twin;
};

bool standsInForLibrary();

/// Runs before the optimiser, so that it assumes nothing about vtables that the
/// module will not keep.
void prepareStandIns(llvm::Module &M);

/// Emits the table, and gives up the names that belong to the library.
void emitLibraryTwins(llvm::Module &M, llvm::ArrayRef<TwinPair> Pairs);

/// If \p M uses libstdc++, has the linker take its twins from libckpt.a.
void requestLibraryTwins(llvm::Module &M);

} // namespace ckpt

#endif
