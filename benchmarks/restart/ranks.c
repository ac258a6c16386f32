/* The job that benchmarks/restart/ranks counts. It saves 1 MiB on each rank
 * three times, or restores it, and marks each phase for strace.
 *
 *   restart_ranks DIRECTORY RANKS_PER_NODE {save | restore}
 *
 * DIRECTORY/node-N stands for the disk of each node. With 0 ranks for each
 * node, all share one. */

#include <ckpt/restart_mpi.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int collectives, messages;
static long reducedBytes;

/* MPI's profiling interface lets these stand in front of the library's. */

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type,
                  MPI_Op operation, MPI_Comm communicator) {
  ++collectives;
  reducedBytes += count * (long)sizeof(int64_t);
  return PMPI_Allreduce(from, to, count, type, operation, communicator);
}

int MPI_Sendrecv(const void *out, int outCount, MPI_Datatype outType, int to,
                 int outTag, void *in, int inCount, MPI_Datatype inType,
                 int from, int inTag, MPI_Comm communicator,
                 MPI_Status *status) {
  messages += to != MPI_PROC_NULL;
  return PMPI_Sendrecv(out, outCount, outType, to, outTag, in, inCount, inType,
                       from, inTag, communicator, status);
}

/* Ends a phase with a system call that shows its name and counts. */
static void endPhase(const char *name, int result) {
  if (result < 0)
    errx(1, "%s", ckpt_last_error());
  char mark[128];
  snprintf(mark, sizeof mark, "/phase %s %d %ld %d ", name, collectives,
           reducedBytes, messages);
  if (access(mark, F_OK) == 0)
    errx(1, "'%s' should not exist", mark);
  reducedBytes = collectives = messages = 0;
}

int main(int argc, char **argv) {
  enum { Count = 1 << 17 };
  static int64_t data[Count];
  int rank, threads;
  if (argc != 4)
    errx(2, "usage: restart_ranks DIRECTORY RANKS_PER_NODE {save | restore}");
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int perNode = (int)strtol(argv[2], NULL, 10);
  char directory[4096];
  snprintf(directory, sizeof directory, "%s/node-%d", argv[1],
           perNode ? rank / perNode : 0);

  endPhase("-", CKPT_OK);
  ckpt_store *store = ckpt_open_mpi(directory, MPI_COMM_WORLD);
  int result = ckpt_protect(store, "data", data, Count, CKPT_INT64);
  if (strcmp(argv[3], "save") == 0) {
    endPhase("first-open", result);
    for (int version = 1; version <= 3; ++version) {
      for (int index = 0; index < Count; ++index)
        data[index] = index + version + rank;
      endPhase(version == 3 ? "save" : "-", ckpt_save(store, version));
    }
  } else {
    endPhase("open", result);
    endPhase("restore", ckpt_restore(store, NULL));
    if (data[Count - 1] != Count + 2 + rank)
      errx(1, "the restored data differs");
  }
  endPhase("-", ckpt_close(store));
  return MPI_Finalize();
}
