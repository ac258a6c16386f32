// Output to stdout and stderr just happens. Other I/O, and whatever else cannot
// be undone, commits but makes a rollback abort with a message.
//
// RUN: %cc -O0 %s -o %t && %t 2>&1 | FileCheck %s --match-full-lines
// RUN: %cc -O2 -D_FORTIFY_SOURCE=2 %s -o %t
// RUN: %t 2>&1 | FileCheck %s --match-full-lines

#define _GNU_SOURCE
#include "check.h"
#include <ckpt/ckpt.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

static void report(const char *message) {
  dprintf(1, "%s\n", message);
  _exit(0);
}

#define EXPECT_ABORT(call)                                                     \
  do {                                                                         \
    start_ckpt();                                                              \
    sink = (long)(call);                                                       \
    try_commit(true);                                                          \
    if (fork() == 0) {                                                         \
      start_ckpt();                                                            \
      sink = (long)(call);                                                     \
      try_commit(false);                                                       \
      _exit(1);                                                                \
    }                                                                          \
    int status;                                                                \
    CHECK(wait(&status) > 0 && status == 0);                                   \
  } while (0)

static volatile long sink;
static const char *volatile unknownFormat = "%W";
static void *nothing(void *unused) { return unused; }

int main(int argc, char **argv) {
  int count = 0;
  printf("before\n");
  start_ckpt();
  printf("%d%n\n", 12, &count);
  putc_unlocked('a', stdout);
  puts("b");
  fflush(stdout);
  fprintf(stderr, "%d\n", argc);
  CHECK(write(1, "raw\n", 4) == 4);
  putchar_unlocked('c');
  try_commit(false);
  printf(" %d\n", count);
  fflush(stdout);
  // CHECK: before
  // CHECK-NEXT: 12
  // CHECK-NEXT: ab
  // CHECK-NEXT: 1
  // CHECK-NEXT: raw
  // CHECK-NEXT: c 0

  ckpt_set_failure_handler(report);
  FILE *file = tmpfile();
  // CHECK-NEXT: {{.*}}fprintf{{.*}}' on a file other than stdout or stderr,{{.*}}
  EXPECT_ABORT(fprintf(file, "%d", argc));
  // CHECK-NEXT: {{.*}} 'write' on a file other than stdout or stderr,{{.*}}
  EXPECT_ABORT(write(fileno(file), "x", 1));
  // CHECK-NEXT: {{.*}} 'fputc' on a file other than stdout or stderr,{{.*}}
  EXPECT_ABORT(fputc(argc, file));
  // CHECK-NEXT: {{.*}} 'strtok',{{.*}}
  EXPECT_ABORT(strtok(argv[0], "?"));
  // CHECK-NEXT: {{.*}} 'strerror' on an unknown error number,{{.*}}
  EXPECT_ABORT(strerror(-argc));
  // CHECK-NEXT: {{.*}} 'mbrtowc' with a null mbstate_t,{{.*}}
  EXPECT_ABORT(mbrtowc(NULL, "a", 1, NULL));
  // CHECK-NEXT: {{.*}} 'mbtowc' on an invalid character,{{.*}}
  EXPECT_ABORT(mbtowc(NULL, "\xff", 1));
  // CHECK-NEXT: {{.*}} a printf conversion that ckpt does not know,{{.*}}
  EXPECT_ABORT(snprintf(NULL, 0, unknownFormat, 1));

  pthread_t thread;
  pthread_create(&thread, NULL, nothing, NULL);
  pthread_join(thread, NULL);
  // CHECK-NEXT: {{.*}} 'rand' or 'random' in a program with threads,{{.*}}
  EXPECT_ABORT(rand());
}
