// Finds an instrumented clone by the address of its function, so that it always
// belongs to the definition that the linker and the loader chose.
#ifndef CKPT_RUNTIME_REGIONS_IMAGE_CLONES_H
#define CKPT_RUNTIME_REGIONS_IMAGE_CLONES_H

namespace ckpt::rt {

/// Returns null if \p function has no clone.
void *findClone(void *function);

/// Does as findClone, but leaves out the libraries that ckpt did not compile.
void *findCompiledClone(void *function);

/// Ends the program if its libstdc++ is newer than ckpt's copies of its
/// functions are known to match. Call this before using such a copy.
void requireKnownLibstdcxx();

/// Whether some file has \p function as CKPT_UNTRACKED.
bool isListedAsUntracked(void *function);

/// Enters the pair in __ckpt_clone_cache, if its cell is free.
void cacheClone(void *function, void *clone);

// The caller of these holds imagesMutex.

/// Says that a function which had no clone may now have one.
void noteNewClones();
/// Drops all answers that are remembered.
void forgetClones();

} // namespace ckpt::rt

#endif
