// Special registers, barriers, and the operations of a warp.

#include "device.h"

#include <algorithm>
#include <ctime>

using namespace ckpt::host;

#define REGISTER(name, value)                                                  \
  NVVM(uint32_t, read_ptx_sreg_##name)() { return value; }
#define REGISTERS(name, field)                                                 \
  REGISTER(name##_x, __ckpt_host_place()->field[0])                            \
  REGISTER(name##_y, __ckpt_host_place()->field[1])                            \
  REGISTER(name##_z, __ckpt_host_place()->field[2])

[[gnu::always_inline]] static uint32_t numberInBlock() {
  const Place &at = *__ckpt_host_place();
  return at.thread[0] +
         at.blockSize[0] * (at.thread[1] + at.blockSize[1] * at.thread[2]);
}

[[gnu::always_inline]] static uint32_t numberInGrid() {
  const Place &at = *__ckpt_host_place();
  return at.block[0] +
         at.gridSize[0] * (at.block[1] + at.gridSize[1] * at.block[2]);
}

[[gnu::always_inline]] static uint32_t lane() {
  return numberInBlock() % WarpSize;
}

REGISTERS(tid, thread)
REGISTERS(ctaid, block)
REGISTERS(ntid, blockSize)
REGISTERS(nctaid, gridSize)
REGISTER(warpsize, WarpSize)
REGISTER(laneid, lane())
REGISTER(clock, __builtin_readcyclecounter())
NVVM(uint64_t, read_ptx_sreg_clock64)() { return __builtin_readcyclecounter(); }
REGISTER(warpid, numberInBlock() / WarpSize)
REGISTER(smid, numberInGrid() % Multiprocessors)
REGISTER(lanemask_eq, 1U << lane())
REGISTER(lanemask_lt, (1U << lane()) - 1)
REGISTER(lanemask_le, (2U << lane()) - 1)
REGISTER(lanemask_gt, -2U << lane())
REGISTER(lanemask_ge, -1U << lane())
REGISTER(dynamic_smem_size, __ckpt_host_place()->dynamicSharedBytes)
REGISTER(envreg1, uintptr_t(__ckpt_host_place()->workspace) >> 32)
REGISTER(envreg2, uintptr_t(__ckpt_host_place()->workspace))

NVVM(uint64_t, read_ptx_sreg_globaltimer)() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t(1000000000) + now.tv_nsec;
}

/// Dynamic shared memory, and after it what the driver reserves. It is
/// thread-local as static shared memory is, so the two lie near each other.
constexpr size_t ReservedSharedBytes = 1024;
alignas(1024) __attribute__((
    visibility("hidden"))) inline thread_local char __ckpt_shared_memory
    [MaxSharedBytes + ReservedSharedBytes];

DEVICE(void *, dynamic_shared)() { return __ckpt_shared_memory; }
DEVICE(bool, is_dynamic_shared)(const void *address) {
  return uintptr_t(address) - uintptr_t(__ckpt_shared_memory) <
         sizeof __ckpt_shared_memory;
}
DEVICE(void *, shared_at)(uint32_t low) {
  auto near = uintptr_t(__ckpt_shared_memory);
  return reinterpret_cast<void *>(near + int32_t(low - uint32_t(near)));
}
DEVICE(uint32_t, __ptx_reserved_smem_offset_1)() {
  return uintptr_t(__ckpt_shared_memory + MaxSharedBytes);
}

NVVM(void, nanosleep)(uint32_t) { __ckpt_host_wait_turn(); }

// A barrier waits for the same threads whether or not it is aligned.
#define BARRIERS(form)                                                         \
  NVVM(void, barrier_cta_sync_##form)(int) { __ckpt_host_wait_block(false); }  \
  NVVM(uint32_t, barrier_cta_red_popc_##form)(int, bool vote) {                \
    return __ckpt_host_wait_block(vote).yes;                                   \
  }                                                                            \
  NVVM(bool, barrier_cta_red_or_##form)(int, bool vote) {                      \
    return __ckpt_host_wait_block(vote).yes != 0;                              \
  }                                                                            \
  NVVM(bool, barrier_cta_red_and_##form)(int, bool vote) {                     \
    return __ckpt_host_wait_block(!vote).yes == 0;                             \
  }
BARRIERS(aligned_all)
BARRIERS(all)

NVVM(void, bar_warp_sync)(uint32_t mask) { __ckpt_host_wait_warp(mask, 0); }
NVVM(uint32_t, activemask)() { return __ckpt_host_wait_active(); }

/// The lanes that gave \p wanted.
static uint32_t lanesWith(Exchange all, uint64_t wanted) {
  uint32_t found = 0;
  for (uint32_t i = 0; i < WarpSize; ++i)
    found |= uint32_t(all.values[i] == wanted) << i;
  return found & all.lanes;
}

static uint32_t ballot(uint32_t mask, bool vote) {
  return lanesWith(__ckpt_host_wait_warp(mask, vote), true);
}

NVVM(uint32_t, vote_ballot_sync)(uint32_t mask, bool vote) {
  return ballot(mask, vote);
}
NVVM(bool, vote_any_sync)(uint32_t mask, bool vote) {
  return ballot(mask, vote) != 0;
}
NVVM(bool, vote_all_sync)(uint32_t mask, bool vote) {
  return ballot(mask, !vote) == 0;
}
NVVM(bool, vote_uni_sync)(uint32_t mask, bool vote) {
  return lanesWith(__ckpt_host_wait_warp(mask, vote), !vote) == 0;
}
NVVM(uint32_t, match_any_sync_i32)(uint32_t mask, uint32_t value) {
  return lanesWith(__ckpt_host_wait_warp(mask, value), value);
}
NVVM(uint32_t, match_any_sync_i64)(uint32_t mask, uint64_t value) {
  return lanesWith(__ckpt_host_wait_warp(mask, value), value);
}

enum class Shuffle { Up, Down, Butterfly, Index };

/// Returns the lane that \p self reads, or a negative number if that is out of
/// range. \p bounds holds a clamp in its low byte, and in the next a mask that
/// selects the lane's segment.
static int sourceOf(Shuffle mode, int self, int operand, int bounds) {
  int segment = bounds >> 8 & 31;
  int first = self & segment, limit = first | (bounds & 31 & ~segment);
  operand &= 31;
  int source = mode == Shuffle::Up          ? self - operand
               : mode == Shuffle::Down      ? self + operand
               : mode == Shuffle::Butterfly ? self ^ operand
                                            : first | (operand & ~segment);
  return (mode == Shuffle::Up ? source >= limit : source <= limit) ? source
                                                                   : -1;
}

DEVICE(uint32_t, __ptx_shuffles)(Shuffle mode, int self, int by, int bounds) {
  return sourceOf(mode, self, by, bounds) >= 0;
}

template <Shuffle Mode, class T>
[[gnu::always_inline]] static T shuffle(uint32_t mask, T value, int operand,
                                        int bounds) {
  int source = sourceOf(Mode, lane(), operand, bounds);
  Exchange all = __ckpt_host_wait_warp(mask, bitCast<uint32_t>(value));
  return source >= 0 && (all.lanes >> source & 1)
             ? bitCast<T>(uint32_t(all.values[source]))
             : value;
}

/// Returns the position of the \p offset th set bit of \p mask from \p base on.
NVVM(uint32_t, fns)(uint32_t mask, uint32_t base, int offset) {
  if (offset == 0)
    return mask >> base & 1 ? base : ~0U;
  for (int step = offset < 0 ? -1 : 1; base < WarpSize; base += step) {
    offset -= mask >> base & 1 ? step : 0;
    if (offset == 0)
      return base;
  }
  return ~0U;
}

#define SHUFFLE(name, Mode)                                                    \
  NVVM(int, shfl_sync_##name##_i32)(uint32_t mask, int value, int by,          \
                                    int bounds) {                              \
    return shuffle<Shuffle::Mode>(mask, value, by, bounds);                    \
  }                                                                            \
  NVVM(float, shfl_sync_##name##_f32)(uint32_t mask, float value, int by,      \
                                      int bounds) {                            \
    return shuffle<Shuffle::Mode>(mask, value, by, bounds);                    \
  }
SHUFFLE(up, Up)
SHUFFLE(down, Down)
SHUFFLE(bfly, Butterfly)
SHUFFLE(idx, Index)

template <class T, class Combine>
static T reduce(uint32_t mask, T value, Combine combine) {
  Exchange all = __ckpt_host_wait_warp(mask, uint32_t(value));
  T result = all.values[__builtin_ctz(all.lanes)];
  for (uint32_t left = all.lanes; (left &= left - 1) != 0;)
    result = combine(result, T(all.values[__builtin_ctz(left)]));
  return result;
}

#define REDUCTION(name, T, expression)                                         \
  NVVM(T, redux_sync_##name)(T value, uint32_t mask) {                         \
    return reduce(mask, value, [](T a, T b) { return expression; });           \
  }
REDUCTION(add, uint32_t, a + b)
REDUCTION(and, uint32_t, a &b)
REDUCTION(or, uint32_t, a | b)
REDUCTION(xor, uint32_t, a ^ b)
REDUCTION(min, int, std::min(a, b))
REDUCTION(max, int, std::max(a, b))
REDUCTION(umin, uint32_t, std::min(a, b))
REDUCTION(umax, uint32_t, std::max(a, b))
