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
 * Every rank must make this call, and then each save, wait, restore, query and
 * close, in the same order and before MPI_Finalize. A version counts only when
 * every rank has it, and all ranks restore the same one. */
ckpt_store *ckpt_open_mpi(const char *directory, MPI_Comm communicator);

#ifdef __cplusplus
}
#endif

#endif
