// What CUDA's own headers do in PTX runs on the host executor, and is guarded
// by a plan that infers all that each kernel writes.
// REQUIRES: cuda
// RUN: echo '{"kernels": [{"name": "*"}]}' > %t.json
// RUN: ckpt-nvcc --ckpt-gpu=host --ckpt-plan=%t.json -O1 -I%support %s -o %t 2>%t.err
// RUN: not grep 'left out' %t.err && %t

#include "Inputs/managed.h"

#include <ckpt/gpu.hpp>

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <thrust/device_ptr.h>
#include <thrust/scan.h>

namespace cg = cooperative_groups;

#define EXPECT(condition) (*wrong = *wrong || (condition) ? *wrong : __LINE__)

/// The operands come from the host, so that nothing is folded.
__global__ void numbers(int *wrong, float third, unsigned word) {
  EXPECT(__half_as_ushort(__float2half(third)) == 0x3555);
  EXPECT(__half_as_ushort(__float2half_ru(third)) == 0x3556);
  EXPECT(__half_as_ushort(__float2half_rd(-third)) == 0xb556);
  EXPECT(__half_as_ushort(__float2half_rz(third * 1e9F)) == 0x7bff);
  EXPECT(__bfloat16_as_ushort(__float2bfloat16(third)) == 0x3eab);
  EXPECT(__bfloat16_as_ushort(__float2bfloat16_rz(third)) == 0x3eaa);
  __half2 pair = __floats2half2_rn(third * 3, third * 6);
  pair = __hfma2(pair, pair, __lowhigh2highlow(pair));
  EXPECT(__low2float(pair) == 3 && __high2float(pair) == 5);
  EXPECT(__hlt(pair.x, pair.y) && __half2int_rd(__hdiv(pair.y, pair.x)) == 1);
  EXPECT(float(__nv_bfloat16(third * 3) * __nv_bfloat16(2.5F)) == 2.5F);

  EXPECT(__fadd_ru(1, third * 1e-9F) == 1 + 0x1p-23F);
  EXPECT(__fsub_rd(1, third * 1e-9F) == 1 - 0x1p-24F);
  EXPECT(__ddiv_ru(word, 7e9) == nextafter(__ddiv_rd(word, 7e9), 1.0));
  EXPECT(__funnelshift_l(word, word, 8) == 0x02ff8001);
  EXPECT(__vaddus4(word, word) == 0x0204ffff && __vsadu4(word, 0) == 386);
  EXPECT(__dp4a(int(word), 0x01010101, 0) == -126);

  unsigned low = word, high = 0;
  asm("{ .reg .pred p; .reg .u32 r<2>; mov.u32 r1, 300;\n"
      "again: add.cc.u32 %0, %0, %2; addc.u32 %1, %1, 0; sub.u32 r1, r1, 1;\n"
      "setp.ne.u32 p, r1, 0; @p bra again; }"
      : "+&r"(low), "+&r"(high)
      : "r"(word));
  EXPECT((uint64_t(high) << 32 | low) == uint64_t(word) * 301);

  asm("bmsk.clamp.b32 %0, 28, %1;" : "=r"(low) : "r"(word));
  EXPECT(low == 0xf0000000);
  asm volatile("exit;");
  EXPECT(false);
}

__global__ void groups(int *out, const int *in) {
  using Scan = cub::BlockScan<int, 64>;
  __shared__ Scan::TempStorage storage;
  __shared__ int staged[64];
  __pipeline_memcpy_async(staged + threadIdx.x, in + threadIdx.x, sizeof(int));
  __pipeline_commit(), __pipeline_wait_prior(0);
  cg::this_thread_block().sync();
  int before = 0, own = staged[63 - threadIdx.x];
  Scan(storage).ExclusiveSum(own, before);
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  __stcs(out + threadIdx.x, before + cg::reduce(tile, own, cg::greater<int>()));
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[64]).fetch_add(
      __ldcs(in + 1));
}

/// A tile of two warps has a barrier of atomics, whose order does not show.
__global__ void wideTile(int *out) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[threadIdx.x] = cg::reduce(tile, int(threadIdx.x), cg::plus<int>());
}

__global__ void sample(float *out, cudaTextureObject_t texture) {
  out[0] = tex2D<float>(texture, 0.25F, 0.25F);
  out[1] = tex2D<float>(texture, 0.5F, 0.5F);
  out[2] = tex2D<float>(texture, 1.75F, -3);
}

static void testTexture() {
  const float texels[] = {1, 2, 4, 8};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {};
  CUDA(cudaMallocArray(&resource.res.array.array, &format, 2, 2));
  CUDA(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 8, 8, 2,
                           cudaMemcpyHostToDevice));
  cudaTextureDesc reading = {};
  reading.addressMode[1] = cudaAddressModeClamp;
  reading.filterMode = cudaFilterModeLinear;
  reading.normalizedCoords = 1;
  cudaTextureObject_t texture;
  CUDA(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
  float *out = managed<float>(3);
  sample<<<1, 1>>>(out, texture);
  CHECK(out[0] == 1 && out[1] == 3.75F && out[2] == 2);
}

int main() {
  constexpr int Count = 20000;
  int *wrong = managed<int>(1), *in = managed<int>(Count),
      *out = managed<int>(Count);
  numbers<<<1, 1>>>(wrong, 1.0F / 3, 0x0102ff80);
  if (*wrong)
    fprintf(stderr, "line %d\n", *wrong);
  CHECK(!*wrong);

  for (int i = 0; i < Count; ++i)
    in[i] = i;
  groups<<<1, 64>>>(out, in);
  for (int i = 0; i < 64; ++i)
    CHECK(out[i] == i * (127 - i) / 2 + 63 - i / 8 * 8);
  CHECK(out[64] == 64);
  wideTile<<<1, 128>>>(out);
  CHECK(out[0] == 2016 && out[127] == 6112);
  testTexture();
  CHECK(ckpt::gpu::counters().executions == 8);

  thrust::device_ptr<int> first(in);
  thrust::inclusive_scan(first, first + Count, first);
  for (int i = 0; i < Count; ++i)
    CHECK(in[i] == i * (i + 1) / 2);
  CHECK(ckpt::gpu::counters().executions > 8);
}
