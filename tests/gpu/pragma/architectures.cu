// What any of the chosen architectures writes is an output.
// REQUIRES: cuda
// RUN: ckpt-c++ -O2 -Rpass=ckpt-redundant --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90 -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: inferred outputs: 'older' as float, 'newer' as float

__global__ void either(float *older, float *newer) {
#if __CUDA_ARCH__ < 900
  *older = 1;
#else
  *newer = 1;
#endif
}

void launch(float *a, float *b) {
#pragma redundant
  either<<<1, 1>>>(a, b);
}
