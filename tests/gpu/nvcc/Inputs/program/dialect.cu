// A program in nvcc's dialect, whose kernel uses device code of another file.
// It includes no header.

extern __device__ int calls;
__device__ int neighbour(int value);
__global__ void advance(int *p);
extern "C" int amount(void);

__global__ void rotate(int *p, int added) {
  __stcs(p + threadIdx.x, neighbour(p[threadIdx.x]) + added);
}

struct Decrement {
  __device__ ~Decrement() { --calls; }
};

/// The destructor of a shared variable never runs. Inference must see the same
/// macros as the compilation does.
static __global__ void reset() {
  [[maybe_unused]] __shared__ Decrement never;
#ifdef __CKPT__
  Decrement first, second;
#endif
}

int main() {
  int *p, counted = 0;
  if (cudaMallocManaged(&p, 2 * sizeof *p) != cudaSuccess)
    return 77;
  p[0] = 0, p[1] = 1;
  advance<<<1, 2>>>(p);
  // clang-format off
#pragma redundant out(p, calls)
  rotate << <1, 2 >> >(p, max(amount(), 1));
  // clang-format on
#pragma redundant
  reset<<<1, 1>>>();
  cudaMemcpyFromSymbol(&counted, calls, sizeof counted);
  assert(isfinite(min(1.0F, 2.0)) && time(nullptr) > 0);
  printf("%d %d %d\n", p[0], p[1], counted);
}
