// The stores of NEON and SVE back up the bytes that they write.
// RUN: for level in -O0 -O2; do %cc -march=armv9-a $level %s -o %t && %t || exit; done
#ifdef __aarch64__
#include "undo.h"

#include <arm_neon.h>
#include <arm_sve.h>

static int data[1024], keys[1024];

CKPT_UNTRACKED static void put(int *where, int value) { *where = value; }

static void neon(void) {
  int32x4_t ones = vdupq_n_s32(opaque(-1));
  int32x4x2_t two = {{ones, ones}};
  int32x4x3_t three = {{ones, ones, ones}};
  int32x4x4_t four = {{ones, ones, ones, ones}};
  CHECK_UNDONE(data, vst1q_s32(data + 1, ones));
  CHECK_UNDONE(data, vst1q_s32_x3(data + 1, three));
  CHECK_UNDONE(data, vst2q_s32(data + 1, two));
  CHECK_UNDONE(data, vst4q_s32(data + 1, four));
  CHECK_UNDONE(data, vst3q_lane_s32(data + 1, three, 2));

  start_ckpt();
  vst2q_lane_s32(data, two, 1);
  put(data + 2, 7);
  try_commit(false);
  CHECK(data[1] == 0 && data[2] == 7);
}

static void sve(void) {
  svbool_t some = svwhilelt_b32(0, opaque(3));
  svint32_t ones = svdup_s32(-1);
  CHECK_UNDONE(data, svst1(svptrue_b32(), data + 8, ones));
  CHECK_UNDONE(data, svst1(some, data + 8, ones));
  CHECK_UNDONE(data, svst1b(some, (int8_t *)(data + 8), ones));
  CHECK_UNDONE(data, svst3(some, data + 8, svcreate3(ones, ones, ones)));

  start_ckpt();
  svst1(some, data + 16, ones);
  put(data + 19, 7);
  try_commit(false);
  CHECK(data[18] == 0 && data[19] == 7);
}

// The vectoriser makes masked and scattered stores of these.
__attribute__((noinline)) static void where_odd(int *restrict to, int count) {
#pragma clang loop vectorize_width(4, scalable)
  for (int i = 0; i < count; i++)
    if (keys[i] & 1)
      to[i] = -1;
}

__attribute__((noinline)) static void scatter(int *restrict to, int count) {
#pragma clang loop vectorize_width(4, scalable)
  for (int i = 0; i < count; i++)
    to[keys[i]] = -1;
}

int main(void) {
  for (int i = 0; i < 1024; i++)
    keys[i] = i * 37 % 1024;
  neon();
  sve();
  CHECK_UNDONE(data, where_odd(data, opaque(1000)));
  CHECK_UNDONE(data, scatter(data, opaque(1000)));
}
#endif
