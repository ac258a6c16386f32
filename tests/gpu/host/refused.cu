// What the host executor cannot run is refused by name.
// REQUIRES: cuda
// RUN: not %cuda -c %s -o %t.o 2>%t.err
// RUN: FileCheck %s <%t.err && grep error: %t.err | count 4
// RUN: not ckpt-c++ --ckpt-gpu=tpu %s 2>&1 | FileCheck %s -check-prefix=NAME
// NAME: error: unknown back end 'tpu' in --ckpt-gpu; give cuda or host

__device__ int elsewhere(int);

__device__ void neverCalled() { asm("exit;"); }

__global__ void kernel(float *values) {
  // CHECK-DAG: refused.cu:[[#@LINE+1]]:{{.*}} error: the host executor does not support the inline assembly 'wgmma.fence.sync.aligned;'
  asm volatile("wgmma.fence.sync.aligned;");
  // CHECK-DAG: refused.cu:[[#@LINE+1]]:{{.*}} error: the host executor does not support '__nv_cyl_bessel_i0f'
  values[0] = cyl_bessel_i0f(values[0]);
  // CHECK-DAG: refused.cu:[[#@LINE+1]]:{{.*}} error: the host executor does not support 'elsewhere(int)', which this file does not define
  values[1] = elsewhere(1);
}

int main() {
  // CHECK-DAG: refused.cu:[[#@LINE+1]]:{{.*}} error: the host executor does not support 'cudaFreeMipmappedArray'
  return cudaFreeMipmappedArray(nullptr);
}
