// Times barrier-free kernels on the host executor, beside the same loops in
// plain C++. These are CPU figures, and say nothing about a GPU.

#include <algorithm>
#include <chrono>
#include <cstdio>

constexpr int Length = 1 << 22, Side = 1024, Order = 256;

__host__ __device__ void saxpy(int i, const float *in, float *out) {
  out[i] += 0.5F * in[i];
}

__host__ __device__ void stencil(int x, int y, const float *in, float *out) {
  int at = y * Side + x;
  out[at] = 0.25F * (in[at - 1] + in[at + 1] + in[at - Side] + in[at + Side]);
}

__host__ __device__ void product(int x, int y, const float *in, float *out) {
  float sum = 0;
  for (int k = 0; k < Order; ++k)
    sum += in[y * Order + k] * in[k * Order + x];
  out[y * Order + x] = sum;
}

__global__ void saxpyKernel(const float *in, float *out, int length) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length)
    saxpy(i, in, out);
}

template <void (*Cell)(int, int, const float *, float *)>
__global__ void gridKernel(const float *in, float *out, int first, int end) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= first && x < end && y >= first && y < end)
    Cell(x, y, in, out);
}

template <void (*Cell)(int, int, const float *, float *)>
static void gridLoop(const float *in, float *out, int first, int end) {
  for (int y = first; y < end; ++y)
    for (int x = first; x < end; ++x)
      Cell(x, y, in, out);
}

template <class Work> static double milliseconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  cudaDeviceSynchronize();
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now() - start)
      .count();
}

template <class Loop, class Launch>
static void compare(const char *name, Loop loop, Launch launch) {
  double plain = 1e9, executor = 1e9;
  for (int round = 0; round < 30; ++round) {
    plain = std::min(plain, milliseconds(loop));
    executor = std::min(executor, milliseconds(launch));
  }
  std::printf("%-10s%9.2f ms%12.2f ms%8.2f\n", name, plain, executor,
              executor / plain);
}

int main() {
  float *in, *out;
  if (cudaMallocManaged(&in, Length * sizeof(float)) ||
      cudaMallocManaged(&out, Length * sizeof(float)))
    return 1;
  std::fill_n(in, Length, 1.0F);

  std::puts("kernel       plain C++  host executor   ratio");
  compare(
      "saxpy",
      [=] {
        for (int i = 0; i < Length; ++i)
          saxpy(i, in, out);
      },
      [=] { saxpyKernel<<<Length / 256, 256>>>(in, out, Length); });
  compare(
      "stencil", [=] { gridLoop<stencil>(in, out, 1, Side - 1); },
      [=] {
        gridKernel<stencil>
            <<<dim3(Side / 32, Side / 8), dim3(32, 8)>>>(in, out, 1, Side - 1);
      });
  compare(
      "product", [=] { gridLoop<product>(in, out, 0, Order); },
      [=] {
        gridKernel<product>
            <<<dim3(Order / 16, Order / 16), dim3(16, 16)>>>(in, out, 0, Order);
      });
  return cudaGetLastError() != cudaSuccess;
}
