// A signal handler is not tracked, and its own regions are apart from the one
// that it interrupts. After fork, each process decides for its own memory.
// RUN: %levels %t %cc %s
#include "undo.h"

#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signals;
static int kept, undone, cells[4096];

static void handle(int number) {
  CHECK_UNDONE(undone, undone = number);
  start_ckpt();
  kept++;
  try_commit(true);
  signals++;
}

static void signals_in_a_busy_region(void) {
  CHECK_UNDONE(undone, undone++);
  signal(SIGALRM, handle);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (int stores = 1; signals < 1000; stores = stores * 3 % 10007) {
    start_ckpt();
    for (unsigned i = 0, at = 0; i < (unsigned)stores % 64;
         i++, at = at * 5 + 1)
      cells[at % 4096]++;
    try_commit(false);
  }
  signal(SIGALRM, SIG_IGN);
  CHECK(kept == signals && undone == 0);
  for (int i = 0; i < 4096; i++)
    CHECK(cells[i] == 0);
}

static void fork_in_a_region(int child_commits) {
  cells[0] = 0;
  start_ckpt();
  cells[0] = 1;
  pid_t child = fork();
  bool commits = try_commit((child == 0) == child_commits);
  CHECK(cells[0] == commits);
  if (child == 0)
    _exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
  signals_in_a_busy_region();
  fork_in_a_region(0);
  fork_in_a_region(1);
}
