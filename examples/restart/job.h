/* What the four examples share. Each is run as
 *
 *   PROGRAM DIRECTORY [STEP]
 *
 * and saves in DIRECTORY after every step. Given STEP, it is killed before it
 * can save that one. Run it again, and it goes on from the step before. */
#ifndef CKPT_EXAMPLES_RESTART_JOB_H
#define CKPT_EXAMPLES_RESTART_JOB_H

#include <ckpt/restart.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct job {
  ckpt_store *store;
  int64_t fatal_step;
};

static inline void check(int result) {
  if (result < 0) {
    fprintf(stderr, "%s\n", ckpt_last_error());
    exit(1);
  }
}

static inline struct job open_job(int argc, char **argv) {
  char *rest;
  int64_t fatal_step = strtoll(argc == 3 ? argv[2] : "0", &rest, 10);
  if (argc < 2 || argc > 3 || argv[1][0] == '-' || *rest) {
    fprintf(stderr, "usage: %s DIRECTORY [STEP TO BE KILLED IN]\n", argv[0]);
    exit(2);
  }
  struct job job = {ckpt_open(argv[1]), fatal_step};
  check(job.store ? CKPT_OK : CKPT_ERROR_SYSTEM);
  return job;
}

/* Returns how many steps are done. */
static inline int64_t resume(struct job job) {
  int64_t step = 0;
  int result = ckpt_restore(job.store, &step);
  check(result);
  if (result == CKPT_OK)
    fprintf(stderr, "resuming after step %" PRId64 "\n", step);
  return step;
}

static inline void finish_step(struct job job, int64_t step) {
  if (step == job.fatal_step)
    raise(SIGKILL);
  check(ckpt_save(job.store, step));
}

/* FNV-1a, so that one line of output shows a change in any bit of a result. */
static inline uint64_t add_to_hash(uint64_t hash, const void *data,
                                   size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
  return hash;
}

#endif
