// The checksum of every format here: 128-bit XXH3, with no seed.
#ifndef CKPT_RUNTIME_RESTART_BASE_HASH_H
#define CKPT_RUNTIME_RESTART_BASE_HASH_H

#include <cstddef>
#include <cstdint>

namespace ckpt::restart {

struct Hash {
  uint64_t low = 0, high = 0;

  bool operator==(Hash other) const {
    return low == other.low && high == other.high;
  }
  bool operator!=(Hash other) const { return !(*this == other); }
};

Hash hashOf(const void *data, size_t size);

/// The same function, for processors that have AVX2.
Hash hashWithAvx2(const void *data, size_t size);

} // namespace ckpt::restart

#endif
