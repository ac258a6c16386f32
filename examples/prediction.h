// Times a loop with and without value prediction, at several rates of success.
#ifndef CKPT_EXAMPLES_PREDICTION_H
#define CKPT_EXAMPLES_PREDICTION_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/// Returns a digest of all that it computed.
typedef uint64_t Loop(long steps);

static inline uint64_t mix(uint64_t x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
  return x ^ x >> 29;
}

/// Lowers `best` to this run's nanoseconds for each step.
static inline uint64_t timeLoop(Loop *loop, long steps, double *best) {
  clock_t start = clock();
  uint64_t digest = loop(steps);
  *best = fmin(*best, 1e9 / CLOCKS_PER_SEC * (clock() - start) / steps);
  return digest;
}

/// `prepare` makes a given percentage of the predictions right. Returns the
/// program's exit status.
static inline int compare(int argc, char **argv, void prepare(int percent),
                          Loop *plain, Loop *predicting) {
  if (argc > 2 || (argc == 2 && strcmp(argv[1], "--quick") != 0)) {
    fprintf(stderr, "usage: %s [--quick]\n", argv[0]);
    return 2;
  }
  static const int percents[] = {100, 99, 90, 50};
  long steps = argc == 2 ? 10000 : 2000000;
  puts("right   plain ns   predicting ns   ratio");
  for (int row = 0; row < 4; row++) {
    prepare(percents[row]);
    double without = INFINITY, with = INFINITY;
    for (int round = 0; round < 5; round++)
      if (timeLoop(plain, steps, &without) !=
          timeLoop(predicting, steps, &with)) {
        puts("The results differ.");
        return 1;
      }
    printf("%4d%%%11.1f%16.1f%8.2f\n", percents[row], without, with,
           with / without);
  }
  puts("The results are the same.");
  return 0;
}

#endif
