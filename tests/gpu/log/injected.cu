// Injected faults in a logged kernel, and in the code that logs.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d && %cuda --ckpt-inject %s -o program
// DEFINE: %{inject} = env CKPT_HOST_LAYOUT=packed ckpt inject --timings 2 --runs
//
// RUN: %{inject} 60 --json - -- ./program | jq -e '.kernels | length == 1 and (.[0] \
// RUN:   | .logged and .runs_dry and .executions == 8 and .sdc == 0 and .corrected > 15)'
//
// A broken unit is corrected, and named.
// RUN: for unit in lane multiprocessor; do \
// RUN:   %{inject} 20 --permanent --unit $unit -- ./program && \
// RUN:   jq -e '.kernels[0] | .sdc == 0 and .corrected > 3' faults.json && \
// RUN:   seed=$(jq -r 'first(.kernels[0].trials[] | select(.outcome == "corrected" \
// RUN:     and .line == 34)).seed' faults.json) && \
// RUN:   ckpt inject --replay $seed --permanent --unit $unit -- ./program 2>&1 >/dev/null || exit; \
// RUN: done | FileCheck %s
// CHECK: (lane [[#LANE:]], always)
// CHECK: warning: lane [[#LANE]] of device 0 is outvoted again and again, last in kernel 'mix'
// CHECK: (multiprocessor [[#UNIT:]], always)
// CHECK: warning: multiprocessor [[#UNIT]] of device 0 is outvoted again and again
//
// A campaign counts the bytes: 8 for each thread, and 20 under the guard.
// RUN: %{inject} 1 --json - -- ./program plain | jq -e '.kernels[0] \
// RUN:   | .global_bytes == 4 * 256 * 8 and .instructions > .results and .logged'
// RUN: jq -e '.kernels[0].global_bytes / 4 / 256 | . > 20 and . < 21' faults.json

#include <cstdio>

constexpr int Count = 256;

__global__ void mix(unsigned *data) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = data[i] + i;
#pragma unroll
  for (int round = 0; round < 60; ++round)
    value = __brev(value * 2654435761U);
  data[i] = value;
}

int main(int argc, char **) {
  unsigned *data = nullptr;
  cudaMallocManaged(&data, Count * sizeof *data);
  cudaMemset(data, 0, Count * sizeof *data);
  for (int launch = 0; launch < 4; ++launch) {
    if (argc > 1) {
      mix<<<4, Count / 4>>>(data);
      continue;
    }
#pragma redundant
    mix<<<4, Count / 4>>>(data);
  }
  cudaDeviceSynchronize();
  for (int i = 0; i < Count; ++i)
    std::printf("%u\n", data[i]);
}
