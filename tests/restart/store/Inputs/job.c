/* usage: job DIRECTORY {restore | save | async | abandon}...
 *
 * A job whose state follows from its version and rank, so it can check what it
 * restores. Each version changes a few blocks. It prints each version that it
 * restores, or that it has been told is durable. `abandon` starts an
 * asynchronous save, and exits without waiting for it. */

#ifdef WITH_MPI
#include <ckpt/restart_mpi.h>
#else
#include <ckpt/restart.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BLOCKS
#define BLOCKS 12
#endif

#ifndef THREADS
#define THREADS MPI_THREAD_FUNNELED
#endif

enum { PerBlock = 512, Period = 6 };
static const size_t count = (size_t)BLOCKS * PerBlock;
static int rank;

static int64_t valueAt(size_t index, int64_t version) {
  int64_t changes = (version + index / PerBlock) / Period;
  return (int64_t)index + (changes << 32) + ((int64_t)rank << 56);
}

static void check(int ok, const char *problem) {
  if (!ok) {
    fprintf(stderr, "job: %s\n", problem ? problem : ckpt_last_error());
    exit(1);
  }
}

static void run(ckpt_store *store, char **steps) {
  int64_t *data = calloc(count, sizeof *data), version = 0, step = 0;
  check(data != NULL, "out of memory");
  check(ckpt_protect(store, "data", data, count, CKPT_INT64) == CKPT_OK, NULL);
  check(ckpt_protect(store, "step", &step, 1, CKPT_INT64) == CKPT_OK, NULL);
  for (; *steps; ++steps) {
    if (strcmp(*steps, "restore") == 0) {
      check(ckpt_restore(store, &version) >= 0, NULL);
      check(step == version, "WRONG STEP");
      for (size_t index = 0; index < count; ++index)
        check(data[index] == (version ? valueAt(index, version) : 0),
              "WRONG DATA");
      printf("restored %lld\n", (long long)version);
    } else {
      step = ++version;
      for (size_t index = 0; index < count; ++index)
        data[index] = valueAt(index, version);
      if (strcmp(*steps, "abandon") == 0) {
        check(ckpt_save_async(store, version) == CKPT_OK, NULL);
        free(data);
        return;
      }
      int isAsync = strcmp(*steps, "async") == 0;
      int result = (isAsync ? ckpt_save_async : ckpt_save)(store, version);
      step = -1;
      check(result == CKPT_OK && (!isAsync || ckpt_wait(store) == CKPT_OK),
            NULL);
      printf("saved %lld\n", (long long)version);
    }
    fflush(stdout);
  }
  check(ckpt_close(store) == CKPT_OK, NULL);
  free(data);
}

int main(int argc, char **argv) {
  check(argc > 1, "no directory");
#ifdef WITH_MPI
  check(!ckpt_open_mpi(argv[1], MPI_COMM_WORLD), "opened before MPI_Init");
  int threads;
  MPI_Init_thread(&argc, &argv, THREADS, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  ckpt_store *store = ckpt_open_mpi(argv[1], MPI_COMM_WORLD);
#else
  ckpt_store *store = ckpt_open(argv[1]);
#endif
  check(store != NULL, NULL);
  run(store, argv + 2);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
