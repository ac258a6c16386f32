// The C interface of histories: record, undo, redo, forget, hooks and limits.
// RUN: %cc -O0 %s -o %t && %t
// RUN: %cc -O2 -flto -fuse-ld=lld %s -o %t && %t
// RUN: %cc -O2 -fsanitize=address %s -o %t && %t
#include "undo.h"

#include <ckpt/history.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>

#ifndef __CKPT__
#error "the drivers define __CKPT__"
#endif

static long total;
static char *text;
static char calls[16];
static atomic_int visits;

static bool add(void *amount) {
  total += (intptr_t)amount;
  return amount != 0 && total < 1000;
}

static void walks_both_ways(ckpt_history *history) {
  for (intptr_t amount = 1; amount <= 100; amount *= 10)
    CHECK(ckpt_record(history, add, (void *)amount));
  CHECK(ckpt_undo(history, 2) == 2 && total == 1);
  // A step that fails leaves the undone ones.
  CHECK(!ckpt_record(history, add, (void *)5000) && total == 1);
  CHECK(ckpt_history_steps(history) == 1);
  CHECK(ckpt_history_undone_steps(history) == 2);
  CHECK(ckpt_redo(history, 1) == 1 && total == 11);
  CHECK(ckpt_record(history, add, (void *)2) && total == 13);
  CHECK(ckpt_redo(history, 1) == 0);
  CHECK(ckpt_forget(history, 1) == 1);
  CHECK(ckpt_undo(history, SIZE_MAX) == 2 && total == 1);
  CHECK(ckpt_forget(history, 1) == 0);
  CHECK(ckpt_redo(history, SIZE_MAX) == 2 && total == 13);
}

static void note(void *letter) { strcat(calls, letter); }

static bool replace_text(void *with) {
  free(text);
  text = strdup(with);
  ckpt_on_commit(note, with);
  return true;
}

static bool with_rollback_hook(void *letter) {
  total++;
  ckpt_on_rollback(note, letter);
  return true;
}

static void waits_for_its_fate(ckpt_history *history) {
  ckpt_record(history, replace_text, "a");
  ckpt_record(history, replace_text, "b");
  ckpt_record(history, replace_text, "c");
  CHECK(ckpt_undo(history, 2) == 2 && strcmp(text, "a") == 0);
  CHECK(ckpt_redo(history, 1) == 1 && strcmp(text, "b") == 0);
  CHECK(calls[0] == 0);
  ckpt_forget(history, 1);
  CHECK(strcmp(calls, "a") == 0);

  ckpt_record(history, with_rollback_hook, "R");
  CHECK(ckpt_undo(history, 2) == 2 && strcmp(calls, "aR") == 0);
  CHECK(ckpt_redo(history, 2) == 1 && total == 0 && strcmp(text, "b") == 0);
}

enum { Cells = 1 << 16 };
static int cells[Cells];

static bool rewrite_one(void *unused) {
  (void)unused;
  for (int i = 0; i < 500000; i++)
    ((volatile int *)cells)[opaque(7)] = i;
  return true;
}

static bool clear_negatives(void *unused) {
  (void)unused;
  for (int i = 0; i < Cells; i++)
    if (cells[i] < 0)
      cells[i] = 0;
  return true;
}

static bool scatter(void *unused) {
  (void)unused;
  for (unsigned i = 0, at = 1; i < 1000000; i++)
    cells[(at = at * 1664525 + 1013904223) >> 16] += 1;
  return true;
}

static void keeps_only_changes(ckpt_history *history) {
  CHECK(malloc_usable_size(history) < 256);
  ckpt_record(history, rewrite_one, NULL);
  cells[100] = -1;
  ckpt_record(history, clear_negatives, NULL);
  CHECK(ckpt_history_bytes(history) < 512);
  // The step only read this one.
  cells[101] = 5;
  ckpt_undo(history, 2);
  CHECK(cells[7] == 0 && cells[100] == -1 && cells[101] == 5);

  static int before[Cells], after[Cells];
  memcpy(before, cells, sizeof cells);
  ckpt_record(history, scatter, NULL);
  memcpy(after, cells, sizeof cells);
  CHECK(ckpt_history_bytes(history) < 4 * sizeof cells + 512);
  CHECK(ckpt_undo(history, 1) && memcmp(cells, before, sizeof cells) == 0);
  CHECK(ckpt_redo(history, 1) && memcmp(cells, after, sizeof cells) == 0);
  CHECK(ckpt_forget(history, 1) && ckpt_history_bytes(history) == 0);
}

static void obeys_limits(ckpt_history *history) {
  ckpt_history_set_limits(history, 8, SIZE_MAX);
  for (int i = 0; i < 20; i++)
    ckpt_record(history, add, (void *)1);
  CHECK(ckpt_history_steps(history) == 8);
  ckpt_history_set_limits(history, SIZE_MAX, ckpt_history_bytes(history) / 2);
  CHECK(ckpt_undo(history, SIZE_MAX) == 4 && total == 16);
}

static bool count_visit(void *unused) {
  (void)unused;
  visits += 1;
  total = 256;
  start_ckpt();
  visits += 100;
  return !try_commit(false);
}

/* Additions commute with those outside steps, and other values come back whole. */
static void meets_outside_writes(ckpt_history *history) {
  ckpt_record(history, count_visit, NULL);
  visits += 10;
  total = 1L << 40;
  CHECK(ckpt_undo(history, 1) && visits == 10 && total == 0);
  ckpt_preserve(&total, sizeof total);
  CHECK(ckpt_redo(history, 1) && visits == 11 && total == 0);
  // A step does not keep what was preserved while it ran.
  ckpt_record(history, add, (void *)5);
  ckpt_unpreserve(&total);
  CHECK(ckpt_undo(history, 1) && total == 5);
}

static NOINLINE void fill(int *values, int count) {
  for (int i = 0; i < count; i++)
    values[opaque(i)] = i + 1;
  total++;
}

static bool use_own_frame(void *included) {
  int scratch[300];
  fill(scratch, 300);
  *(int *)included = scratch[opaque(9)];
  return true;
}

/* Its array lies where the step's did. */
static NOINLINE void undo_from_deeper(ckpt_history *history) {
  volatile int live[300];
  for (int i = 0; i < 300; i++)
    live[i] = -i;
  CHECK(ckpt_undo(history, 1) == 1);
  for (int i = 0; i < 300; i++)
    CHECK(live[i] == -i);
}

static void knows_the_stack(ckpt_history *history) {
  int included = 3;
  ckpt_history_include(history, &included, sizeof included);
  ckpt_record(history, use_own_frame, &included);
  CHECK(included == 10);
  undo_from_deeper(history);
  CHECK(included == 3);

  CKPT_PRESERVE int result = 0;
  ckpt_record(history, use_own_frame, &result);
  CHECK(ckpt_undo(history, 1) == 1 && result == 10);
}

static jmp_buf stop;

static bool jump(void *unused) {
  (void)unused;
  total = 77;
  longjmp(stop, 1);
}

static void survives_a_jump(ckpt_history *history) {
  if (setjmp(stop) == 0)
    ckpt_record(history, jump, NULL);
  CHECK(total == 0 && ckpt_record(history, add, (void *)1));
}

int main(void) {
  void (*const tests[])(ckpt_history *) = {
      walks_both_ways, waits_for_its_fate,   keeps_only_changes,
      obeys_limits,    meets_outside_writes, knows_the_stack,
      survives_a_jump};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
    total = 0;
    ckpt_history *history = ckpt_history_create();
    tests[i](history);
    long last = total;
    ckpt_history_destroy(history);
    CHECK(total == last);
  }
  CHECK(strcmp(calls, "aRb") == 0);
  free(text);
}
