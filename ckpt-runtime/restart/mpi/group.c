/* A ckpt_network whose ranks talk over their own copy of a communicator. */

#include <ckpt/restart_mpi.h>

/* The Fortran handle is an integer in every MPI, so it fits in the context. */
static MPI_Comm communicatorOf(void *context) {
  return MPI_Comm_f2c((MPI_Fint)(intptr_t)context);
}

static int isRunning(void) {
  int hasStarted = 0, hasEnded = 0;
  MPI_Initialized(&hasStarted);
  MPI_Finalized(&hasEnded);
  return hasStarted && !hasEnded;
}

static int minimum(void *context, int64_t *values, int count) {
  if (!isRunning())
    return MPI_ERR_OTHER;
  return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN,
                       communicatorOf(context));
}

static int exchange(void *context, int to, const void *out, size_t outSize,
                    int from, void *in, size_t inSize) {
  return MPI_Sendrecv(out, (int)outSize, MPI_BYTE, to < 0 ? MPI_PROC_NULL : to,
                      0, in, (int)inSize, MPI_BYTE,
                      from < 0 ? MPI_PROC_NULL : from, 0,
                      communicatorOf(context), MPI_STATUS_IGNORE);
}

static void release(void *context) {
  if (isRunning()) {
    MPI_Comm own = communicatorOf(context);
    MPI_Comm_free(&own);
  }
}

ckpt_store *ckpt_open_mpi(const char *directory, MPI_Comm communicator) {
  MPI_Comm own;
  int isInter = 0;
  if (!isRunning() || communicator == MPI_COMM_NULL ||
      MPI_Comm_test_inter(communicator, &isInter) != MPI_SUCCESS || isInter ||
      MPI_Comm_dup(communicator, &own) != MPI_SUCCESS)
    return ckpt_open_network(directory, NULL);
  int threads = MPI_THREAD_SINGLE;
  MPI_Query_thread(&threads);
  ckpt_network network = {
      {0, 0, (void *)(intptr_t)MPI_Comm_c2f(own), minimum, release},
      exchange,
      threads >= MPI_THREAD_FUNNELED};
  MPI_Comm_rank(own, &network.group.rank);
  MPI_Comm_size(own, &network.group.size);
  return ckpt_open_network(directory, &network);
}

ckpt_store *ckpt_open_mpi_fortran(const char *directory,
                                  MPI_Fint communicator) {
  return ckpt_open_mpi(directory, isRunning() ? MPI_Comm_f2c(communicator)
                                              : MPI_COMM_NULL);
}
