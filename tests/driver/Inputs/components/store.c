// usage: store DIRECTORY
// Prints how often it has run.
#include <ckpt/restart.h>
#include <stdio.h>
#ifdef WITH_MPI
#include <ckpt/restart_mpi.h>
#endif

int main(int argc, char **argv) {
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
  ckpt_store *store = ckpt_open_mpi(argv[argc - 1], MPI_COMM_WORLD);
#else
  ckpt_store *store = ckpt_open(argv[argc - 1]);
#endif
  int32_t runs = 0;
  int64_t version;
  ckpt_protect(store, "runs", &runs, 1, CKPT_INT32);
  ckpt_restore(store, &version);
  printf("run %d\n", ++runs);
  int failed =
      ckpt_save(store, runs) != CKPT_OK || ckpt_close(store) != CKPT_OK;
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return failed;
}
