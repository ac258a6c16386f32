// A corrupted address writes into an input, which the later executions agree on.
//
// RUN: %cuda --ckpt-log=none --ckpt-inject %s -o %t
// DEFINE: %{inject} = ckpt inject --runs 150 --json - -- %t
//
// RUN: env CKPT_HOST_LAYOUT=packed CKPT_GPU_CHECK_INPUTS=0 %{inject} > %t.off
// RUN: env CKPT_HOST_LAYOUT=packed %{inject} > %t.on
// RUN: jq -es 'map(.kernels[0]) | .[0].sdc > 0 and .[1].sdc == 0 \
// RUN:   and .[1].detected >= .[0].detected + .[0].sdc' %t.off %t.on
//
// RUN: env CKPT_HOST_LAYOUT=tight not --crash %t 2>&1 | FileCheck %s
// CHECK: CKPT_HOST_LAYOUT must be apart or packed, not 'tight'

#include <cstdio>

constexpr unsigned Count = 128;

/// With a step of one, each thread writes its own element.
__global__ void gather(unsigned step, const unsigned *in, unsigned *out) {
  unsigned at = threadIdx.x;
#pragma unroll
  for (int i = 0; i < 16; ++i)
    at = at * step + (step >> (i + 1));
  const unsigned *mine = in + threadIdx.x;
  out[at % (4 * Count)] = 1 + mine[0] + mine[Count] + mine[2 * Count];
}

int main() {
  unsigned *out = nullptr, *in = nullptr, values[Count];
  cudaMalloc(&out, sizeof values);
  cudaMalloc(&in, 3 * sizeof values);
  cudaMemset(out, 0, sizeof values);
  cudaMemset(in, 1, 3 * sizeof values);
#pragma redundant
  gather<<<1, Count>>>(1, in, out);
  cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
  for (unsigned value : values)
    std::printf("%u\n", value);
}
