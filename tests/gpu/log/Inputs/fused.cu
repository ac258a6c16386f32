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

int main() {
#ifndef PLAIN
#pragma redundant
#endif
  fused<<<1, 100>>>(nullptr, nullptr, nullptr);
}
