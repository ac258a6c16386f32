// Faults in a kernel that is guarded by copies, and in the guard itself.
//
// RUN: %cuda --ckpt-log=none --ckpt-inject %s -o %t
// DEFINE: %{inject} = ckpt inject --json - --runs
//
// One fault is outvoted, in either mode. The guard's kernels are listed apart.
// RUN: %{inject} 40 --guard-kernels -- %t | jq -e '[.kernels[].name] == ["mix"] \
// RUN:   and (.kernels[0] | .guarded and .executions == 2 and .sdc == 0 and .corrected > 25) \
// RUN:   and (.guard_kernels | length > 0 and all(.runs == 40))'
// RUN: %{inject} 40 -- %t tmr | jq -e '.guard_kernels == [] \
// RUN:   and (.kernels[0] | .executions == 3 and .sdc == 0 and .corrected > 25)'
//
// Two faults at one place fail a vote, and the retry holds.
// RUN: %{inject} 20 --faults 2 -- %t | jq -er \
// RUN:   'first(.kernels[0].trials[] | select(.fired == 2 and .outcome == "corrected")).seed' > %t.seed
// RUN: ckpt inject --replay $(cat %t.seed) --faults 2 -- %t 2>&1 | FileCheck %s
// CHECK: rollbacks 1
//
// Faults in every execution use up the retries.
// RUN: %{inject} 20 --faults 64 --model random -- %t | jq -e '.kernels[0].detected > 10'
// Independent faults seldom meet in one element.
// RUN: %{inject} 20 --faults 2 --independent -- %t \
// RUN:   | jq -e '.kernels[0] | .corrected > 10 and any(.trials[]; .fired == 2)'
//
// A permanent fault is the same in each execution, so no vote sees it.
// RUN: %{inject} 20 --permanent -- %t | jq -e '.permanent and (.kernels[0] | .sdc > 10 and .corrected == 0)'

#include <ckpt/gpu.hpp>
#include <cstdio>

constexpr int Count = 64;

__global__ void mix(unsigned *data) {
  unsigned value = data[threadIdx.x] + threadIdx.x;
#pragma unroll
  for (int i = 0; i < 30; ++i)
    value = __brev(value * 2654435761U) + 1;
  data[threadIdx.x] = value;
}

int main(int argc, char **) {
  unsigned *data = nullptr;
  cudaMallocManaged(&data, Count * sizeof *data);
  cudaMemset(data, 0, Count * sizeof *data);
#pragma redundant mode(argc > 1 ? tmr : dmr)
  mix<<<1, Count>>>(data);
  for (int i = 0; i < Count; ++i)
    std::printf("%u\n", data[i]);
  std::fprintf(stderr, "rollbacks %d\n", int(ckpt::gpu::counters().rollbacks));
}
