// A program with the pragma builds for real GPUs, in old and strict C++.
// REQUIRES: cuda
// RUN: ckpt-c++ -O2 -std=c++11 -Wall -Wextra -Wpedantic -Wold-style-cast -Werror \
// RUN:   --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90 %s -o %t
// RUN: llvm-nm %t | FileCheck %s --implicit-check-not=__ckpt_redundant
// CHECK: {{[Tt]}} __ckpt_gpu_launch
// RUN: %cuda -E %s | FileCheck %s --check-prefix=EXPANDED
// EXPANDED: switch ({{.*}}redundant({{.*}}cuda-build.cu",

__global__ void twice(float *p) { p[threadIdx.x] *= 2; }

int main() {
  float *p = nullptr;
#pragma redundant
  twice<<<1, 4>>>(p);
#pragma redundant out(p[0 : 4]) mode(tmr)
  twice<<<1, 4>>>(p);
}
