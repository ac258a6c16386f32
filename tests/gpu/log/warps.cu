// A kernel cannot tell that its clone runs on other lanes, in a larger block.
// RUN: %cuda %s -o %t && env CKPT_GPU_GUARD=log %t

#include "../guard/Inputs/support.h"

constexpr unsigned Results = 16;

__global__ void __launch_bounds__(80) everything(unsigned *out) {
  extern __shared__ unsigned cells[];
  unsigned id = threadIdx.y * blockDim.x + threadIdx.x, x = id * id + 1;
  unsigned all = id < 64 ? ~0U : 0xffffU;
  volatile unsigned *inStep = cells;
  inStep[id] = x;
  unsigned results[Results] = {inStep[id ^ 1],
                               __shfl_sync(all, x, 5, 8),
                               __shfl_up_sync(all, x, 3, 16),
                               __shfl_down_sync(all, x, 2, 4),
                               unsigned(__shfl_xor_sync(all, float(x), 9)),
                               id % 32 < 8 ? __shfl_xor_sync(0xff, x, 4) : 0,
                               __ballot_sync(all, x % 3),
                               unsigned(__any_sync(all, id == 3)),
                               __match_any_sync(all, x % 5),
                               __reduce_add_sync(all, x),
                               unsigned(__nvvm_read_ptx_sreg_laneid()),
                               unsigned(__nvvm_read_ptx_sreg_lanemask_lt()),
                               unsigned(__nvvm_read_ptx_sreg_lanemask_le()),
                               unsigned(__nvvm_read_ptx_sreg_lanemask_gt()) ^
                                   3 * __nvvm_read_ptx_sreg_lanemask_ge(),
                               unsigned(__nvvm_read_ptx_sreg_lanemask_eq()),
                               unsigned(__syncthreads_count(1))};
#pragma unroll
  for (unsigned i = 0; i < Results; ++i)
    out[i * 80 + id] = results[i];
}

int main() {
  std::vector<unsigned> zeros(Results * 80);
  Buffer<unsigned> plain(zeros), logged(zeros);
  constexpr int Shared = 60 << 10;
  CUDA(cudaFuncSetAttribute(
      everything, cudaFuncAttributeMaxDynamicSharedMemorySize, Shared));
  everything<<<1, dim3(20, 4), Shared>>>(plain.data);
#pragma redundant mode(tmr)
  everything<<<1, dim3(20, 4), Shared>>>(logged.data);
  CHECK(logged.read() == plain.read() && counters().executions == 3);
}
