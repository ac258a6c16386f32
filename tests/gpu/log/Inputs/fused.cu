/// The product and its sum lie on either side of a store. The assembly is as in
/// cooperative groups.
__global__ void __launch_bounds__(100) fused(float *p, float *q, float *r) {
  float product = p[threadIdx.x] * q[threadIdx.x];
  unsigned lane, unused;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("mov.u32 %0, %%warpid;" : "=r"(unused));
  q[threadIdx.x] = float(lane);
  r[threadIdx.x] = product + p[threadIdx.x + 1];
}

/// Each product has several uses, and two sums have a choice of product.
__global__ void shared(float *out, const float4 *in) {
  float4 v = in[threadIdx.x];
  float p = v.x * v.y, q = v.z * v.w;
  out[0] = p + 1;
  out[64] = p + q;
  out[128] = q;
  out[192] = q - p;
}

__global__ void meets(int *out) {
  __syncthreads();
  out[threadIdx.x] = __syncthreads_count(out[0]);
}

int main() {
#ifndef PLAIN
#pragma redundant
#endif
  fused<<<1, 100>>>(nullptr, nullptr, nullptr);
}
