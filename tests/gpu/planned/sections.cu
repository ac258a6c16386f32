// A plan can give sections, in terms of a kernel's parameters.
// REQUIRES: cuda
// RUN: %cuda --ckpt-log=none --ckpt-plan=%S/Inputs/sections.json %s -o %t && %t

// RUN: echo '{"kernels": [{"name": "scatter", "out": ["q", "v.data[0:m]", "v.data[0:2", "to.x"]}]}' > %t.json
// RUN: not %cuda --ckpt-plan=%t.json -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: cannot use 'q' for 'scatter': the kernel has no pointer parameter 'q'
// CHECK: the kernel has no integer parameter 'm'
// CHECK: expected ']'
// CHECK: no pointer parameter 'to.x'

#include "../guard/Inputs/support.h"

struct View {
  short first;
  double *data;
};

__global__ void scatter(View v, const int *to, int *done) {
  v.data[v.first + to[threadIdx.x]] += 0.1;
  *done += threadIdx.x == 0;
}

int main() {
  Buffer<double> arena(std::vector<double>(1 << 16, 0.3));
  Buffer<int> to({2}), done({0});
  scatter<<<1, 1>>>({100, arena.data}, to.data, done.data);
  CHECK(arena.read()[102] == 0.3 + 0.1 && done.read()[0] == 1);
  // Only three doubles and the inferred int were backed up.
  CHECK(counters().executions == 2 && counters().backup_bytes == 3 * 8 + 4);
}
