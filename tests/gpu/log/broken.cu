// Faults that a vote could mistake for agreement. Each campaign has a fixed
// seed, and none may end in SDC.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d && %cuda --ckpt-inject %s -o program
// DEFINE: %{inject} = env CKPT_HOST_LAYOUT=packed CKPT_GPU_GUARD=log \
// DEFINE:   ckpt inject --timings 2 --json - --runs
// DEFINE: %{isSound} = jq -e '.kernels[0] | .sdc == 0 and .corrected + .detected > 9'
//
// A fault wakes a thread of an idle block.
// RUN: %{inject} 200 -- ./program count | %{isSound}
//
// A broken lane takes part in a total in every execution.
// RUN: for kernel in count histogram tally flag; do \
// RUN:   %{inject} 100 --permanent -- ./program $kernel | %{isSound} || exit; done
//
// A block writes its summary before its last thread has ended.
// RUN: %{inject} 300 --permanent --unit multiprocessor -- ./program scatter | %{isSound}
//
// A lane gets each old value wrong, in a launch that cannot run dry.
// RUN: %{inject} 300 --permanent -- ./program overlap | %{isSound}
//
// Each guard that said it had rolled back had done so.
// RUN: test ! -e inexact

#include "../guard/Inputs/support.h"

#include <fstream>
#include <string>

constexpr int Size = 128, Bins = 16;

__device__ int thread() { return int(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void count(int *out, const int *in, int n) {
  if (int i = thread(); i < n && in[i] > 20)
    atomicAdd(out, 1);
}

__global__ void histogram(int *out, const int *in, int n) {
  __shared__ int bins[Bins];
  if (threadIdx.x < Bins)
    bins[threadIdx.x] = 0;
  __syncthreads();
  if (int i = thread(); i < n)
    atomicAdd(&bins[in[i] & (Bins - 1)], 1);
  __syncthreads();
  if (threadIdx.x < Bins)
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void tally(int *out, const int *in, int n) {
  int total = __syncthreads_count(thread() < n && in[thread()] > 20);
  if (threadIdx.x == 0)
    out[blockIdx.x] = total;
}

__global__ void flag(int *out, const int *in, int n) {
  if (int i = thread(); i < n && in[i] > 100)
    *out = 1;
}

__global__ void scatter(int *out, const int *in, int n) {
  if (int i = thread(); i < n)
    out[i * 37 % Size] += in[i];
}

__global__ void overlap(int *out, const int *in, int n) {
  if (int i = thread(); i < n) {
    out[i] = in[i] + 1;
    out[i + n] = in[i] + 3;
  }
}

int main(int, char **argv) {
  std::vector<int> start(2 * Size);
  for (size_t i = 0; i < start.size(); ++i)
    start[i] = int(i * i * 37 % 97);
  // A woken thread reads what lies before the input.
  Buffer<int> before{std::vector<int>(4 * Size, 50)}, in(start), out(start);
  Status status = Status::ok;
  set_failure_handler([&](const Failure &f) { status = f.report.status; });

  std::string name = argv[1];
  auto *kernel = name == "count"       ? count
                 : name == "histogram" ? histogram
                 : name == "tally"     ? tally
                 : name == "flag"      ? flag
                 : name == "scatter"   ? scatter
                                       : overlap;
  const int *from = kernel == overlap ? out.data : in.data;
#pragma redundant
  kernel<<<2, Size / 2>>>(out.data, from, Size);

  std::vector<int> result = out.read();
  if (status == Status::no_majority && result != start)
    std::ofstream("inexact", std::ios::app) << name << '\n';
  for (int value : result)
    printf("%d\n", value);
}
