// A mask from a short run serves a long one, whose cells fill up later.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cc -O1 %s -o job && %cc -O1 %s --ckpt-analyze -o analysed
// RUN: env CKPT_MASK=mask ./analysed traced 10 8 2>&1 | not grep protected
// RUN: ckpt mask --elements mask | FileCheck %s
// CHECK: force: double[64], critical 4 (0-3), {{.*}} padding 60 (4-63)
// CHECK: scratch: double[8], critical 0, {{.*}} padding 0
// CHECK: slot: double[64], critical 4 (0-3), {{.*}} padding 60 (4-63)
//
// RUN: restart() { rm -rf state && not env CKPT_STOP_AFTER=2 "$@" && env "$@"; }
// RUN: restart CKPT_MASK=mask CKPT_EVERY=40 ./job state 100 8 2>&1 | FileCheck %s --check-prefix=LONG
// LONG-NOT: warning
// LONG:     sum 666
// RUN: ckpt inspect state | FileCheck %s --check-prefix=STORED
// STORED: scratch: double[8], 0 stored
// STORED: slot: double[64], 8 stored
//
// What is scratch as a whole stays dropped at another size.
// RUN: restart CKPT_MASK=mask CKPT_EVERY=40 CKPT_POISON=1 ./job state 100 500 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: drops only whole variables
// WIDE: poisoned 500 elements of 'scratch'
// WIDE: sum 666
//
// The first release traced this mask as above. It does not say what is scratch.
// RUN: cp %S/Inputs/format-1.mask old
// RUN: restart CKPT_MASK=old CKPT_EVERY=40 ./job state 100 8 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: mask is of format 1
// OLD: sum 666
// RUN: ckpt inspect state | grep -F 'slot: double[64], 8 stored'
// RUN: env CKPT_MASK=old ./analysed again 10 8 && ckpt mask old | grep 'slot: .* runs 2, padding 60'

#include "Inputs/store.h"

int main(int argc, char **argv) {
  static double slot[64] = {1, 2, 3, 4}, force[64], scratch[500];
  static int32_t used[1] = {4};
  open_store(argc, argv);
  const int steps = atoi(argv[2]), width = atoi(argv[3]);
  PROTECT(slot, CKPT_DOUBLE);
  PROTECT(force, CKPT_DOUBLE);
  PROTECT(used, CKPT_INT32);
  PROTECT_AS("scratch", scratch, width, CKPT_DOUBLE);
  int64_t step = 0;
  CHECK(ckpt_restore(store, &step) >= 0);
  while (step < steps) {
    ++step;
    for (int i = 0; i < width; i++)
      scratch[i] = (double)step / 5;
    // A particle arrives. The last slot is written once, but never read.
    if (step % 20 == 0)
      slot[used[0]++] = scratch[0];
    if (step == 5)
      slot[63] = 0;
    // Each step clears every force, but only those of full slots matter.
    for (int i = 0; i < used[0]; i++)
      slot[i] += force[i];
    for (int i = 0; i < 64; i++)
      force[i] = i < used[0] ? 1 : 0;
    if (ckpt_due(store) > 0)
      SAVE(step);
  }
  double sum = 0;
  for (int i = 0; i < used[0]; i++)
    sum += slot[i];
  printf("sum %g\n", sum);
}
