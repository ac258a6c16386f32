/// The product and its sum lie on either side of a store.
__global__ void __launch_bounds__(100) fused(float *p, float *q, float *r) {
  float product = p[threadIdx.x] * q[threadIdx.x];
  q[threadIdx.x] = 0;
  r[threadIdx.x] = product + p[threadIdx.x + 1];
}

int main() {
#ifndef PLAIN
#pragma redundant
#endif
  fused<<<1, 100>>>(nullptr, nullptr, nullptr);
}
