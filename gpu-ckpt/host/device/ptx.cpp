// The functions that lifted PTX calls. See passes/gpu/ptx/.

#include "device.h"

#include <algorithm>
#include <cstdlib>

using namespace ckpt::host;

#define PTX(Result, name) DEVICE(Result, __ptx_##name)

using Word = uint64_t;

template <class T> static T extractField(T value, Word from, Word length) {
  constexpr Word Width = 8 * sizeof(T);
  Word end = std::min((from & 255) + (length & 255), Width);
  if ((length & 255) == 0)
    return 0;
  if ((from & 255) >= Width)
    return value < 0 ? -1 : 0;
  return T(Word(value) << (Width - end)) >> (Width - end + (from & 255));
}

static Word insertField(Word field, Word into, Word from, Word length) {
  from &= 255, length &= 255;
  Word mask = length >= 64 ? ~Word(0) : (Word(1) << length) - 1;
  return from >= 64 ? into : (into & ~(mask << from)) | (field & mask) << from;
}

#define FIELDS(bits)                                                           \
  PTX(Word, bfe_u##bits)(Word a, Word b, Word c) {                             \
    return extractField(uint##bits##_t(a), b, c);                              \
  }                                                                            \
  PTX(Word, bfe_s##bits)(Word a, Word b, Word c) {                             \
    return extractField(int##bits##_t(a), b, c);                               \
  }                                                                            \
  PTX(Word, bfi_b##bits)(Word a, Word b, Word c, Word d) {                     \
    return insertField(a, b, c, d);                                            \
  }                                                                            \
  PTX(Word, bfind_u##bits)(Word a) { return a ? 63 - __builtin_clzll(a) : ~0U; }
FIELDS(32)
FIELDS(64)

PTX(Word, bmsk_clamp_b32)(Word first, Word width) {
  if (uint32_t(first) >= 32)
    return 0;
  Word ones = uint32_t(width) >= 32 ? ~0U : (1U << uint32_t(width)) - 1;
  return uint32_t(ones << uint32_t(first));
}

PTX(Word, bfind_shiftamt_u32)(Word a) { return a ? __builtin_clz(a) : ~0U; }

static Word joined(Word low, Word high) { return high << 32 | uint32_t(low); }
static Word clamped(Word count) { return std::min<Word>(uint32_t(count), 32); }

PTX(Word, shf_l_wrap_b32)(Word a, Word b, Word c) {
  return joined(a, b) << (c & 31) >> 32;
}
PTX(Word, shf_r_wrap_b32)(Word a, Word b, Word c) {
  return joined(a, b) >> (c & 31);
}
PTX(Word, shf_l_clamp_b32)(Word a, Word b, Word c) {
  return joined(a, b) << clamped(c) >> 32;
}
PTX(Word, shf_r_clamp_b32)(Word a, Word b, Word c) {
  return joined(a, b) >> clamped(c);
}

PTX(Word, prmt_b32)(Word a, Word b, Word selectors) {
  Word result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    auto byte = int8_t(joined(a, b) >> 8 * (selectors & 7));
    result |= Word(uint8_t(selectors & 8 ? byte >> 7 : byte)) << 8 * i;
  }
  return result;
}

PTX(Word, lop3_b32)(Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (int row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

template <class A, class B> static Word dot(Word a, Word b, Word sum) {
  for (unsigned i = 0; i < 4 / sizeof(A); ++i)
    sum += A(a >> 8 * sizeof(A) * i) * B(b >> 8 * i);
  return sum;
}

#define DOT(types, Byte, Half)                                                 \
  PTX(Word, dp4a_##types)(Word a, Word b, Word c) {                            \
    return dot<Byte, Byte>(a, b, c);                                           \
  }                                                                            \
  PTX(Word, dp2a_lo_##types)(Word a, Word b, Word c) {                         \
    return dot<Half, Byte>(a, b, c);                                           \
  }                                                                            \
  PTX(Word, dp2a_hi_##types)(Word a, Word b, Word c) {                         \
    return dot<Half, Byte>(a, b >> 16, c);                                     \
  }
DOT(s32_s32, int8_t, int16_t)
DOT(u32_u32, uint8_t, uint16_t)

PTX(uint32_t, video)(uint32_t encoded, uint32_t left, uint32_t right,
                     uint32_t sum) {
  auto how = bitCast<Video>(encoded);
  int width = 32 / how.parts, mask = (1 << width) - 1;
  int least = how.isSigned ? -(1 << (width - 1)) : 0;
  uint32_t packed = 0;
  for (int shift = 0; shift < 32; shift += width) {
    auto part = [&](uint32_t word) {
      return int(((word >> shift) - least) & mask) + least;
    };
    int a = part(left), b = part(right);
    const int results[] = {
        a + b,           a - b,          (a + b + (a + b >= 0)) >> 1,
        std::abs(a - b), std::min(a, b), std::max(a, b),
        a == b,          a != b,         (a < b),
        a <= b,          (a > b),        a >= b};
    int result = results[how.operation];
    if (how.ending == Video::Saturate)
      result = std::clamp(result, least, least + mask);
    sum += result;
    packed |= uint32_t(result & mask) << shift;
  }
  return how.ending == Video::Sum ? sum : packed;
}

namespace {
/// An mbarrier object. Only the threads of one block use it, and they take
/// turns.
struct Barrier {
  uint32_t expected : 31, phase : 1, pending;
};
} // namespace

PTX(Word, mbarrier_init)(Barrier *barrier, Word count) {
  *barrier = {uint32_t(count), 0, uint32_t(count)};
  return 0;
}

PTX(Word, mbarrier_arrive)(Barrier *barrier, Word count) {
  Word phase = barrier->phase;
  barrier->pending -= count;
  if (barrier->pending == 0)
    *barrier = {barrier->expected, uint32_t(!phase), barrier->expected};
  return phase;
}

PTX(Word, mbarrier_arrive_drop)(Barrier *barrier, Word count) {
  barrier->expected -= count;
  return __ckpt_device___ptx_mbarrier_arrive(barrier, count);
}

PTX(Word, mbarrier_test_wait)(Barrier *barrier, Word phase) {
  if (barrier->phase == (phase & 1))
    __ckpt_host_wait_turn();
  return barrier->phase != (phase & 1);
}

PTX(Word, mbarrier_test_parity)(Barrier *barrier, Word phase) {
  return __ckpt_device___ptx_mbarrier_test_wait(barrier, phase);
}

using Texel = uint32_t __attribute__((vector_size(16)));

PTX(Texel, tex)(uint64_t texture, Geometry geometry, uint32_t areIntegers,
                uint32_t x, uint32_t y, uint32_t z) {
  uint32_t at[] = {x, y, z}, texel[4];
  __ckpt_host_fetch(texture, geometry, areIntegers, at, texel);
  return Texel{texel[0], texel[1], texel[2], texel[3]};
}

PTX(void *, surface)(uint64_t surface, Geometry geometry, Boundary boundary,
                     uint32_t bytes, int32_t x, int32_t y, int32_t z) {
  int32_t at[] = {x, y, z};
  return __ckpt_host_locate(surface, geometry, boundary, bytes, at);
}
