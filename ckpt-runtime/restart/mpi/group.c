/* A ckpt_group whose ranks talk over their own copy of a communicator. */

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
    return ckpt_open_group(directory, NULL);
  ckpt_group group = {0, 0, (void *)(intptr_t)MPI_Comm_c2f(own), minimum,
                      release};
  MPI_Comm_rank(own, &group.rank);
  MPI_Comm_size(own, &group.size);
  return ckpt_open_group(directory, &group);
}
