// Ranks share a mask, which has a part for each size. What one sends is output,
// wherever its type says it lies, and a request leads MPI to nothing else.
//
// REQUIRES: mpi
// RUN: build() { env OMPI_CC=ckpt-cc MPICH_CC=ckpt-cc mpicc -O2 -DWITH_MPI %s %lib/libckpt_mpi.a "$@"; }
// RUN: build -o %t && build --ckpt-analyze -o %t.analysed
// RUN: rm -rf %t.mask %t.store && env CKPT_MASK=%t.mask mpirun -n 3 %t.analysed %t.store
// RUN: ckpt mask --elements %t.mask | FileCheck %s
// CHECK-DAG: own: double[4], critical 2 (0-1), {{.*}} runs 2
// CHECK-DAG: own: double[4], critical 1 (2), {{.*}} runs 1
// CHECK-DAG: scratch: double[5], critical 0, {{.*}} runs 2, padding 0
// CHECK-DAG: scratch: double[6], critical 0, {{.*}} runs 1, padding 0
// CHECK-DAG: sent: double[4], critical 3 (0-2), {{.*}} runs 2
// CHECK-DAG: halo: double[4], critical 2 (1-2), {{.*}} runs 1
//
// RUN: ckpt validate %t.mask -- mpirun -n 3 %t %t.store | FileCheck %s --check-prefix=VALID
// VALID: after save 1, with 32 elements poisoned: the same output

#ifdef WITH_MPI
#include <ckpt/restart_mpi.h>
#include <stdio.h>

struct domain {
  MPI_Request requests[3];
  double *scratch;
};

int main(int argc, char **argv) {
  static double own[4] = {1, 2, 3, 4}, sent[4] = {5, 6, 7, 8};
  static double halo[4] = {9, 10, 11, 12}, scratch[6];
  struct domain domain = {.scratch = scratch};
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int next = (rank + 1) % 3, previous = (rank + 2) % 3;
  ckpt_store *store = ckpt_open_mpi(argv[1], MPI_COMM_WORLD);
  if (!store || ckpt_protect(store, "own", own, 4, CKPT_DOUBLE) ||
      ckpt_protect(store, "sent", sent, 4, CKPT_DOUBLE) ||
      ckpt_protect(store, "halo", halo, 4, CKPT_DOUBLE) ||
      ckpt_protect(store, "scratch", scratch, 5 + rank / 2, CKPT_DOUBLE) ||
      (ckpt_restore(store, NULL) && ckpt_save(store, 1)))
    MPI_Abort(MPI_COMM_WORLD, 1);

  MPI_Datatype backwards;
  MPI_Type_vector(3, 1, -1, MPI_DOUBLE, &backwards);
  MPI_Type_commit(&backwards);
  double received[3], total;
  MPI_Sendrecv(&sent[2], 1, backwards, next, 0, received, 3, MPI_DOUBLE,
               previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 6; i++)
    domain.scratch[i] = i;
  MPI_Irecv(domain.scratch, 2, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD,
            &domain.requests[0]);
  MPI_Isend(&halo[1], 2, MPI_DOUBLE, next, 0, MPI_COMM_WORLD,
            &domain.requests[1]);
  MPI_Send_init(received, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                &domain.requests[2]);
  MPI_Start(&domain.requests[2]);
  MPI_Waitall(3, domain.requests, MPI_STATUSES_IGNORE);

  total = own[rank] * received[2] + domain.scratch[1];
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d has %g\n", rank, total);
  ckpt_close(store);
  return MPI_Finalize();
}
#endif
