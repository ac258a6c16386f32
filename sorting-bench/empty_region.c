// Runs N empty regions, or with -DBARE_LOOP the same loop without them. The
// empty-region script counts the instructions of both.
#include <stdbool.h>
#include <stdlib.h>

#ifndef BARE_LOOP
#include <ckpt/ckpt.h>
#endif

static volatile bool ok = true;

int main(int argc, char **argv) {
  long iterations = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
#pragma clang loop unroll(disable)
  for (long i = 0; i < iterations; i++) {
#ifdef BARE_LOOP
    (void)ok;
#else
    start_ckpt();
    try_commit(ok);
#endif
  }
  return 0;
}
