// Faults are drawn uniformly over executed results, whatever the launch's shape
// and however the work is shared among threads, launches and functions.
//
// RUN: %cuda --ckpt-inject %s -o %t
// RUN: ckpt inject --runs 400 --json %t.json -- %t
// RUN: jq -e --argjson light $(grep -n '// Light$' %s | cut -d: -f1) \
// RUN:   --argjson heavy $(grep -n '// Heavy$' %s | cut -d: -f1) \
// RUN:   '.kernels[0] | def runs($n): .lines[] | select(.line == $n).runs; \
// RUN:   .runs == 400 and .unfired == 0 and (runs($heavy) / runs($light) | . > 2.2 and . < 4.2)' %t.json
//
// Other shapes and a graph have just as many results.
// RUN: for shape in flat tall graph; do \
// RUN:   ckpt inject --runs 20 --json - -- %t $shape | jq -e --slurpfile first %t.json \
// RUN:     '.kernels[0] | .results == $first[0].kernels[0].results and .runs == 20' || exit; \
// RUN: done

#include <cstdio>
#include <string>

constexpr unsigned Threads = 60, Steps = 64;

__device__ __noinline__ float heavy(float value) {
#pragma unroll
  for (unsigned i = 0; i < Steps; ++i)
    value = value * value - 1; // Heavy
  return value;
}

__device__ unsigned linear(uint3 at, dim3 size) {
  return at.x + size.x * (at.y + size.y * at.z);
}

/// In one launch of two, the last thread does three times the work of all.
__global__ void work(unsigned calls, float *data) {
  unsigned index =
      linear(blockIdx, gridDim) * blockDim.x * blockDim.y * blockDim.z +
      linear(threadIdx, blockDim);
  float value = data[index];
#pragma unroll
  for (unsigned i = 0; i < Steps; ++i)
    value = value * value - 1; // Light
  __syncthreads();
  if (index == Threads - 1)
    for (unsigned i = 0; i < calls; ++i)
      value = heavy(value);
  data[index] = value;
}

int main(int argc, char **argv) {
  std::string shape = argc > 1 ? argv[1] : "";
  dim3 grid(1, 2, 1), block(5, 3, 2);
  if (shape == "flat")
    grid = 1, block = Threads;
  if (shape == "tall")
    grid = {2, 3, 5}, block = {1, 1, 2};
  float *data = nullptr;
  cudaMallocManaged(&data, Threads * sizeof *data);
  cudaMemset(data, 0, Threads * sizeof *data);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);

  if (shape == "graph")
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work<<<grid, block, 0, stream>>>(0, data);
  work<<<grid, block, 0, stream>>>(3 * 2 * Threads, data);
  if (shape == "graph") {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t instance = nullptr;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&instance, graph);
    cudaGraphLaunch(instance, stream);
  }
  if (cudaDeviceSynchronize())
    return 1;
  for (unsigned i = 0; i < Threads; ++i)
    std::printf("%a\n", data[i]);
}
