// A store that one processor has written opens on the other. Each run checks
// what the last one saved, and changes a part of it.
// REQUIRES: qemu
// RUN: %cc -O1 %s -o %t.there && clang -I%include -I%support %s %lib/libckpt.a -o %t.here
// RUN: rm -rf %t.store && for side in there here there here; do %t.$side %t.store || exit; done > %t.out
// RUN: tail -1 %t.out | grep 'saved version 4' && ckpt verify %t.store
#include "check.h"

#include <ckpt/restart.h>

enum { Count = 100000 };
static double field[Count];
static int64_t runs;

int main(int argc, char **argv) {
  CHECK(argc == 2);
  ckpt_store *store = ckpt_open(argv[1]);
  CHECK(ckpt_protect(store, "field", field, Count, CKPT_DOUBLE) == 0);
  CHECK(ckpt_protect(store, "runs", &runs, 1, CKPT_INT64) == 0);
  int64_t version = 0;
  CHECK(ckpt_restore(store, &version) >= 0 && version == runs);
  for (int i = 0; i < Count; i++) {
    int64_t writer = i / (Count / 4);
    CHECK(field[i] == (writer < runs ? i / 3.0 : 0));
    if (writer == runs)
      field[i] = i / 3.0;
  }
  CHECK(ckpt_save(store, ++runs) == 0 && ckpt_close(store) == 0);
  printf("saved version %d\n", (int)runs);
}
