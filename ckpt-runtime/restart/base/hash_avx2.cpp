// Compiled with -mavx2, from which xxhash.h chooses its code.

#include "restart/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

ckpt::restart::Hash ckpt::restart::hashWithAvx2(const void *data, size_t size) {
  XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.low64, hash.high64};
}
