// Each misuse of a history ends the program with a message that names it.
// RUN: %cc -O1 --ckpt-verify %s -o %t
// RUN: for what in stack other-stack in-step in-region hook threads unknown \
// RUN:     changed freed; do not --crash %t $what || exit; done 2>&1 | FileCheck %s
// RUN: %t fine

// CHECK: the step changed a variable on the stack{{.*}}ckpt_history_include
// CHECK: the step changed a variable on the stack
// CHECK: ckpt_undo was called inside a step
// CHECK: ckpt_record was called inside a region
// CHECK: ckpt_undo was called on a history from one of its own hooks
// CHECK: ckpt_undo was called on a history that another thread is using
// CHECK: the region ran 'fopen'{{.*}}misuse.c:{{.*}}a step that ckpt_undo has reached
// CHECK: verify: cannot undo a step{{.*}}has changed that outside any step
// CHECK: verify: cannot redo a step{{.*}}has freed that block outside any step
#include "undo.h"

#include <ckpt/history.h>
#include <pthread.h>

static ckpt_history *history;
static _Thread_local int per_thread;

static bool increment(void *cell) { return ++*(int *)cell; }
static bool undo(void *unused) { return ckpt_undo(history, !unused); }
static void undo_in_hook(void *unused) { undo(unused); }
static void *undo_in_thread(void *unused) {
  return undo(unused) ? NULL : history;
}

static void *record(void *cell) {
  ckpt_record(history, increment, cell ? cell : &per_thread);
  return NULL;
}

CKPT_UNTRACKED static bool in_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, argument);
  return pthread_join(thread, NULL) == 0;
}

static bool undo_meanwhile(void *unused) {
  return in_thread(undo_in_thread, unused);
}

static bool add_hook(void *unused) {
  ckpt_on_commit(undo_in_hook, unused);
  return true;
}

static bool open_file(void *name) {
  return !fopen(name, "r") && !ckpt_can_roll_back();
}

/* This thread gets the memory of one that has ended. */
static void *undo_dead_threads_step(void *unused) {
  per_thread = 1;
  CHECK(undo(unused) && per_thread == 1);
  return NULL;
}

int main(int argc, char **argv) {
  int local = 0, *cell = calloc(1, sizeof *cell);
  history = ckpt_history_create();
  record(cell);
#define IS(name) (strcmp(argv[argc - 1], name) == 0)
  if (IS("stack"))
    record(&local);
  if (IS("other-stack"))
    in_thread(record, &local);
  if (IS("in-step"))
    ckpt_record(history, undo, NULL);
  if (IS("in-region")) {
    start_ckpt();
    record(cell);
    try_commit();
  }
  if (IS("hook") && ckpt_record(history, add_hook, NULL))
    ckpt_forget(history, 2);
  if (IS("threads"))
    ckpt_record(history, undo_meanwhile, NULL);
  if (IS("unknown"))
    CHECK(ckpt_record(history, open_file, ""));
  if (IS("changed"))
    *cell = 9;
  CHECK(undo(NULL) && *cell == 0);
  if (IS("freed"))
    free(cell);
  CHECK(ckpt_redo(history, 1) == 1);

  in_thread(record, NULL);
  in_thread(undo_dead_threads_step, NULL);
}
