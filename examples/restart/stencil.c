/* Heat spreads over a plate whose rows are padded to whole cache lines. A
 * restart needs neither the padding, nor the corners, nor the second grid. */

#include "job.h"

#include <string.h>

enum { N = 48, ROWS = N + 2, PITCH = 56, STEPS = 20 };

static double u[ROWS][PITCH], next[ROWS][PITCH];

static void initialise(void) {
  for (int j = 0; j < N + 2; j++)
    u[0][j] = 100;
  for (int i = N / 2; i < N / 2 + 8; i++)
    for (int j = N / 4; j < N / 4 + 8; j++)
      u[i][j] = 500;
}

static void diffuse(void) {
  for (int i = 1; i <= N; i++)
    for (int j = 1; j <= N; j++)
      next[i][j] = 0.2 * (u[i][j] + u[i - 1][j] + u[i + 1][j] + u[i][j - 1] +
                          u[i][j + 1]);
  for (int i = 1; i <= N; i++)
    memcpy(&u[i][1], &next[i][1], N * sizeof(double));
}

int main(int argc, char **argv) {
  struct job job = open_job(argc, argv);
  const size_t shape[] = {ROWS, PITCH}, count = shape[0] * shape[1];
  check(ckpt_protect(job.store, "u", u, count, CKPT_DOUBLE));
  check(ckpt_protect(job.store, "next", next, count, CKPT_DOUBLE));
  check(ckpt_set_shape(job.store, "u", 2, shape));
  check(ckpt_set_shape(job.store, "next", 2, shape));

  initialise();
  for (int64_t step = resume(job) + 1; step <= STEPS; step++) {
    diffuse();
    finish_step(job, step);
  }
  check(ckpt_close(job.store));

  uint64_t hash = 0;
  for (int i = 1; i <= N; i++)
    hash = add_to_hash(hash, &u[i][1], N * sizeof(double));
  printf("centre %.17g, hash %016" PRIx64 "\n", u[N / 2][N / 2], hash);
}
