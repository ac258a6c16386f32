/* Restart files for MPI programs. Link libckpt_mpi.a, and then libckpt. */
#ifndef CKPT_RESTART_MPI_H
#define CKPT_RESTART_MPI_H

#include <ckpt/restart.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opens one store for all the ranks of `communicator`. Each writes under
 * `directory`/rank-N, so the file system need not be shared.
 *
 * Every rank must make this call, and then each later one in the same order and
 * before MPI_Finalize, except those that protect, or set a shape or an option.
 * A version counts only when every rank has it, and all restore the same one.
 * The store starts threads only if MPI has MPI_THREAD_FUNNELED or more. */
ckpt_store *ckpt_open_mpi(const char *directory, MPI_Comm communicator);

/* The same for Fortran's handle of a communicator. */
ckpt_store *ckpt_open_mpi_fortran(const char *directory, MPI_Fint communicator);

#ifdef __cplusplus
}
#endif

#endif
