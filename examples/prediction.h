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

/// Calls `step` with `usual` if that is the value, and keeps the compiler from
/// merging the two calls. This leaves the guessing to the branch predictor, and
/// shows how much a loop gains with no region at all.
#define BRANCH_ON(value, usual, step)                                          \
  do {                                                                         \
    uint64_t actual = (value);                                                 \
    if (actual == (usual)) {                                                   \
      step(usual);                                                             \
    } else {                                                                   \
      step(actual);                                                            \
      __asm__ volatile("");                                                    \
    }                                                                          \
  } while (0)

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
                          Loop *plain, Loop *predicting, Loop *branching) {
  if (argc > 2 || (argc == 2 && strcmp(argv[1], "--quick") != 0)) {
    fprintf(stderr, "usage: %s [--quick]\n", argv[0]);
    return 2;
  }
  static const int percents[] = {100, 99, 90, 50};
  long steps = argc == 2 ? 10000 : 1000000;
  puts("right   plain ns   predicting   branching");
  for (int row = 0; row < 4; row++) {
    prepare(percents[row]);
    double best[] = {INFINITY, INFINITY, INFINITY};
    for (int round = 0; round < 5; round++) {
      uint64_t digest = timeLoop(plain, steps, &best[0]);
      if (timeLoop(predicting, steps, &best[1]) != digest ||
          timeLoop(branching, steps, &best[2]) != digest) {
        puts("The results differ.");
        return 1;
      }
    }
    printf("%4d%%%11.1f%12.2fx%11.2fx\n", percents[row], best[0],
           best[1] / best[0], best[2] / best[0]);
  }
  puts("The results are the same.");
  return 0;
}

#endif
