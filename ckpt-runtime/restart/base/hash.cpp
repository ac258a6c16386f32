#include "restart/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ckpt::restart {

Hash hashOf(const void *data, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return hashWithAvx2(data, size);
#endif
  XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.low64, hash.high64};
}

} // namespace ckpt::restart
