// The remarks, and the census of a kernel whose warps are easy to count.
// REQUIRES: cuda
// RUN: %cuda --ckpt-census -Rpass-analysis=ckpt-uniformity %s -o %t 2>&1 | FileCheck %s
// RUN: %t 2>&1 | FileCheck %s -check-prefix=COUNTS
// RUN: not %t racy 2>&1 | FileCheck %s -check-prefix=RACE
// RUN: not ckpt-c++ --ckpt-census -c %s -o %t.o 2>&1 | FileCheck %s -check-prefix=GPU
// GPU: --ckpt-census needs --ckpt-gpu=host

__global__ void gather(int *to, const int *from, const int *map, int n) {
  // CHECK: census.cu:[[@LINE+1]]:{{.*}} remark: uniform branch [
  if (n < 0)
    return;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // CHECK: census.cu:[[@LINE+1]]:{{.*}} remark: unit-stride load if blockDim.x is a multiple of 32
  int j = map[i];
  // CHECK-NOT: remark: {{.*}}load
  // CHECK: census.cu:[[@LINE+1]]:{{.*}} remark: store with a stride of 8 bytes
  to[2 * i] = from[j];
}

// Four warps, with three addresses each. The map is all zeros.
// COUNTS-LABEL: gather
// COUNTS: branches 4 uniform 100.0% (found 100.0%)
// COUNTS: addresses 12 uniform 33.3% (found 0.0%) affine 66.7% (found 66.7%)
// COUNTS: {{^}}0 static claims contradicted

// The analysis assumes that there is no race.
// RACE: {{^[1-9][0-9]*}} static claims contradicted
// RACE: census.cu:[[@LINE+1]]: load
__global__ void race(int *p) { *p += 1; }

int main(int argc, char **) {
  int *to, *zeros;
  cudaMalloc(&to, 1024), cudaMalloc(&zeros, 1024);
  cudaMemset(zeros, 0, 1024);
  gather<<<2, 64>>>(to, zeros, zeros, 1);
  if (argc > 1)
    race<<<1, 32>>>(zeros);
  return cudaDeviceSynchronize();
}
