// The processor ignores the top byte of a pointer, and so does a rollback. Hooks
// get their pointers as they were given.
// RUN: %levels %t %cc %s
#include "undo.h"

#include <ckpt/history.h>
#include <stdint.h>

enum { Count = 1 << 18 };
static int data[Count];

static int *tagged(int *pointer, int tag) {
  return (int *)((uintptr_t)pointer | (uintptr_t)opaque(tag) << 56);
}

__attribute__((noinline)) static void scatter(int *to, int rounds) {
  for (unsigned i = 0, at = 1; i < (unsigned)rounds; i++)
    to[(at = at * 1664525 + 1013904223) >> 14] += 3;
}

__attribute__((noinline)) static void fill_to_mark(int *to) {
  while (*to != -1)
    *to++ = 5;
}

static void *given;
static void remember(void *argument) { given = argument; }

static bool step(void *to) {
  scatter(to, 100);
  return true;
}

int main(void) {
  data[5000] = -1;
  for (int tag = 1; tag < 256; tag += 127) {
    int *alias = tagged(data, tag);
    CHECK_UNDONE(data, (alias[1] = 1, data[1] = 2, alias[2] = 3));
    CHECK_UNDONE(data, memset(alias + 3, 1, opaque(999)));
    CHECK_UNDONE(data, fill_to_mark(alias));
    CHECK_UNDONE(data, (scatter(alias, 400000), scatter(data, 1000)));
    CHECK_UNDONE(data, __atomic_fetch_add(alias, 2, __ATOMIC_SEQ_CST));
  }

  ckpt_preserve(tagged(data, 9), sizeof(int));
  start_ckpt();
  ckpt_on_rollback(remember, tagged(data, 200));
  *tagged(data, 3) = data[1] = 4;
  try_commit(false);
  CHECK(data[0] == 4 && data[1] == 0 && given == tagged(data, 200));
  ckpt_unpreserve(data);

  static int before[Count];
  memcpy(before, data, sizeof data);
  ckpt_history *history = ckpt_history_create();
  ckpt_record(history, step, tagged(data, 77));
  CHECK(memcmp(before, data, sizeof data) != 0 && ckpt_undo(history, 1) == 1);
  CHECK(memcmp(before, data, sizeof data) == 0);
  ckpt_history_destroy(history);
}
