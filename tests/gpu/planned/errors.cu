// Plans that cannot be applied.
// REQUIRES: cuda
// DEFINE: %{plain} = not ckpt-c++ --ckpt-plan=%t.json -x c++ /dev/null -c -o %t.o 2>&1 | FileCheck %s --check-prefix

// RUN: rm -f %t.json && %{plain} ABSENT
// ABSENT: cannot use the plan '{{.*}}.json': No such file
// RUN: echo '{"kernels": [' > %t.json && %{plain} SYNTAX
// SYNTAX: it is not JSON
// RUN: echo '{"format": "ckpt-plan", "version": 2}' > %t.json && %{plain} NEWER
// NEWER: it is ckpt-plan version 2, and this compiler reads version 1
// RUN: echo '{"format": "ckpt-faults", "kernels": []}' > %t.json && %{plain} FORMAT
// FORMAT: its format is 'ckpt-faults'
// RUN: echo '{"kernels": [{"name": "k", "mode": "x"}]}' > %t.json && %{plain} MODE
// MODE: expected "dmr" or "tmr" at plan.kernels[0].mode
// RUN: echo '{"kernels": [{}]}' > %t.json && %{plain} NAME
// NAME: missing value at plan.kernels[0].name

// RUN: echo '{"kernels": [{"name": "indirect"}]}' > %t.json
// RUN: not %cuda --ckpt-plan=%t.json -c %s -o %t.o 2>&1 | FileCheck %s

// A part of a plan that has no effect gets a warning.
// RUN: echo '{"kernels": [{"name": "direct", "mdoe": "tmr"}, {"name": "direct()", "mode": "tmr"}]}' > %t.json
// RUN: ckpt-c++ --ckpt-gpu=host --ckpt-plan=%t.json -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=VAIN
// VAIN: warning: the plan '{{.*}}' gives a kernel the unknown field 'mdoe'
// VAIN: warning: the plan '{{.*}}' gives 'direct' two guards; the first is used

// A launch that cannot be guarded is checked when it is made.
// RUN: echo '{"kernels": [{"name": "direct"}]}' > %t.json
// RUN: %cuda -DBY_NODE --ckpt-plan=%t.json %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=NODE
// NODE: kernel 'direct' failed: the plan names it, but a launch by cudaGraphAddKernelNode cannot be guarded

__global__ void indirect(int **p) { **p = 1; }
__global__ void direct() {}

int main() {
#ifdef BY_NODE
  cudaKernelNodeParams launch = {};
  launch.func = reinterpret_cast<void *>(direct);
  cudaGraphAddKernelNode(nullptr, nullptr, nullptr, 0, &launch);
#endif
  // CHECK: errors.cu:[[@LINE+1]]:{{.*}} cannot tell what 'indirect' writes, because it writes through a pointer that it loads
  indirect<<<1, 1>>>(nullptr);
}
