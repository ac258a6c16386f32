// LLVM calls these to round to bfloat16, and GCC's library has them only from
// version 13 on. The result is in the low 16 bits of a floating-point register.

#include <cmath>
#include <cstdint>

extern "C" [[gnu::weak]] float __truncsfbf2(float value) {
  auto bits = __builtin_bit_cast(uint32_t, value);
  bits = std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return __builtin_bit_cast(float, bits);
}

/// Rounding to odd first keeps the second rounding right.
extern "C" [[gnu::weak]] float __truncdfbf2(double value) {
  auto nearest = float(value);
  auto bits = __builtin_bit_cast(uint32_t, nearest);
  if (nearest != value && !std::isnan(value))
    bits = (bits - (std::fabs(nearest) > std::fabs(value))) | 1;
  return __truncsfbf2(__builtin_bit_cast(float, bits));
}
