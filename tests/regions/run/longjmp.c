// longjmp works within a region, and rolls back those that it leaves.
// RUN: %levels %t %cc %s
// RUN: not --crash %t signal 2>&1 | FileCheck %s -check-prefix=SIGNAL
// RUN: not --crash %t hook 2>&1 | FileCheck %s -check-prefix=HOOK
// RUN: not --crash %t in 2>&1 | FileCheck %s -check-prefix=IN
// SIGNAL: ckpt: cannot roll back: longjmp left a region from a signal handler
// HOOK: ckpt: cannot roll back: longjmp left a region, and the frame that holds
// IN: ckpt: longjmp jumped into a region that has ended
#include "undo.h"

#include <setjmp.h>
#include <signal.h>

static jmp_buf target;
static int cell, depths[5], hooks;

static NOINLINE void fail(int *where) {
  CKPT_PRESERVE int lent[100];
  bkp_memory(lent, sizeof lent);
  *where += 10;
  longjmp(target, 1);
}

static NOINLINE void protected_call(void) {
  if (setjmp(target) == 0)
    fail(&cell);
  cell++;
}

static NOINLINE void set(int *where) { *where = 1; }

/* Its locals lie where the preserved one of `fail` did. */
static NOINLINE void later_frame(void) {
  int many[200] = {0};
  for (int i = 0; i < 200; i++)
    CHECK_UNDONE(many[i], set(&many[i]));
}

static void count(void *counter) { ++*(int *)counter; }

/* No try_commit here can fail, so only the jump needs the backups. */
static NOINLINE void search(int depth, int *counter) {
  start_ckpt();
  depths[depth] = 1;
  ckpt_on_rollback(count, counter);
  if (depth == 4)
    fail(&cell);
  if (depth < opaque(4))
    search(depth + 1, counter);
  try_commit(true);
}

static NOINLINE void stop_search(void) {
  if (setjmp(target) == 0)
    search(0, &hooks);
  CHECK(cell == 0 && memcmp(depths, (int[5]){0}, sizeof depths) == 0);
}

static NOINLINE void in_one_function(void) {
  int local = opaque(1);
  if (setjmp(target) == 0) {
    start_ckpt();
    local = 2;
    fail(&cell);
    try_commit(true);
  }
  CHECK(local == 1 && cell == 0);
}

static void jump(int signal) { longjmp(target, signal); }
CKPT_UNTRACKED static void interrupt(void) { raise(SIGUSR1); }

static NOINLINE void search_with_own_counter(void) {
  int counter = 0;
  search(0, &counter);
}

int main(int argc, char **argv) {
  CHECK_UNDONE(cell, protected_call(); CHECK(cell == 11));
  CHECK_UNDONE(target, if (setjmp(target) == 0) fail(&cell));
  CHECK(cell == 0);
  later_frame();

  stop_search();
  CHECK(hooks == 5);
  CHECK_UNDONE(target, stop_search());
  in_one_function();

  const char how = argv[argc - 1][0];
  if (argc > 1 && how == 's' && setjmp(target) == 0) {
    signal(SIGUSR1, jump);
    start_ckpt();
    interrupt();
    try_commit(true);
  }
  if (argc > 1 && how == 'h' && setjmp(target) == 0)
    search_with_own_counter();
  if (argc > 1 && how == 'i') {
    start_ckpt();
    setjmp(target);
    try_commit(true);
    fail(&cell);
  }
}
