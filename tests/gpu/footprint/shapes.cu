// What is backed up for each common way to index, and that results stay right.
// REQUIRES: cuda
// RUN: %cuda --ckpt-log=none -Rpass=ckpt-footprint -Rpass-missed=ckpt-footprint %s -o %t 2>&1 | FileCheck %s
// RUN: env CKPT_STATS=%t.json %t && FileCheck %s -check-prefix=STATS < %t.json
// STATS: "gpu": {{.*}}"backup_bytes": {{[1-9]}}

#include "../guard/Inputs/support.h"

constexpr int Whole = 16 << 20, Part = Whole / 64, Offset = 5 * Part + 3;

__device__ int threadX() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int threadY() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ int threadZ() { return blockIdx.z * blockDim.z + threadIdx.z; }

__global__ void checked(unsigned *p, int first, int end) {
  if (int i = threadX(); i >= first && i < end)
    ++p[i];
}

template <class Index> __global__ void gridStride(unsigned *p, Index n) {
  for (Index i = threadX(); i < n; i += blockDim.x * gridDim.x)
    ++p[i];
}

__global__ void chunks(unsigned *p, int each, int n) {
  int first = threadX() * each, end = min(first + each, n);
  for (int i = first; i < end; ++i)
    ++p[i];
}

__global__ void backwards(unsigned *p, int rows, int width) {
  for (int row = rows - 1; row >= 0; --row)
    ++p[row * width + threadX()];
}

__global__ void unrolled(unsigned *p, int rows, int width) {
#pragma unroll 4
  for (int row = 0; row < rows; ++row)
    ++p[row * width + threadX()];
}

struct View {
  int width, height, depth, pitch, slice;
  unsigned *data;
};

__global__ void box(View v) {
  int x = threadX(), y = threadY(), z = threadZ();
  if (x >= v.width || y >= v.height || z >= v.depth)
    return;
  ++v.data[z * v.slice + y * v.pitch + x];
}

__global__ void unflattened(unsigned *p, int width, int pitch) {
  int i = threadX();
  ++p[i / width * pitch + i % width];
}

__global__ void histogram(unsigned *bins, const unsigned char *data) {
  atomicAdd(&bins[data[threadX()]], 1);
}

__global__ void scatter(unsigned *p, const int *where) {
  ++p[where[threadX()]];
}

/// No tile of this is affine.
__global__ void fill(unsigned *p) { p[threadX()] = 1U * threadX() * threadX(); }

static unsigned *data;

/// Each kernel adds one to `updates` elements in all.
static size_t backedUp(unsigned updates) {
  static uint64_t bytesBefore;
  static unsigned sumBefore;
  static std::vector<unsigned> values(Whole);
  CUDA(cudaMemcpy(values.data(), data, 4 * size_t(Whole),
                  cudaMemcpyDeviceToHost));
  unsigned sum = 0;
  for (unsigned i = 0; i < Whole; ++i)
    sum += values[i] - i * i;
  CHECK(sum - std::exchange(sumBefore, sum) == updates);
  uint64_t bytes = counters().backup_bytes;
  bytes -= std::exchange(bytesBefore, bytes);
  printf("%zu bytes\n", size_t(bytes));
  return bytes;
}

static bool isTight(unsigned updates) {
  size_t bytes = backedUp(updates), written = 4 * size_t(updates);
  return bytes >= written && bytes <= written * 11 / 10;
}

int main() {
  CUDA(cudaMalloc(&data, 4 * size_t(Whole)));
  fill<<<Whole / 256, 256>>>(data);
  Buffer<int> zeros{std::vector<int>(8)};

  // CHECK: remark: backs up only the part of 'p' that each launch can write
#pragma redundant
  checked<<<Whole / 1024, 256>>>(data, Offset, Offset + Part);
  CHECK(isTight(Part));
#pragma redundant
  checked<<<4, 256>>>(data, 2000, 3000);
  CHECK(isTight(0));
#pragma redundant
  gridStride<<<7, 96>>>(data + Offset, Part);
  CHECK(isTight(Part));
#pragma redundant mode(tmr)
  gridStride<<<7, 96>>>(data + Offset, size_t(Part));
  CHECK(isTight(Part));
#pragma redundant
  chunks<<<8, 64>>>(data, 1000, Part);
  CHECK(isTight(Part));
#pragma redundant
  backwards<<<2, 256>>>(data + Offset, 512, 512);
  CHECK(isTight(Part));
#pragma redundant
  unrolled<<<2, 256>>>(data + Offset, 512, 512);
  CHECK(isTight(Part));
#pragma redundant
  unrolled<<<2, 256>>>(data + Offset, 511, 512);
  CHECK(isTight(Part - 512));
#pragma redundant
  box<<<dim3(40, 40), dim3(16, 16)>>>({512, 512, 1, 4100, 0, data + 8});
  CHECK(isTight(Part));
#pragma redundant
  box<<<dim3(9, 9, 17), dim3(8, 8, 4)>>>({64, 64, 64, 256, 65536, data + 64});
  CHECK(isTight(Part));
#pragma redundant
  unflattened<<<Part / 256, 256>>>(data, 512, 520);
  CHECK(isTight(Part));

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OwnStream stream;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
#pragma redundant
  gridStride<<<7, 96, 0, stream>>>(data + Offset, Part);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaStreamSynchronize(stream));
  CHECK(isTight(Part));

  // CHECK: remark: backs up only the part of 'bins'
#pragma redundant
  histogram<<<1, 32>>>(data, reinterpret_cast<unsigned char *>(zeros.data));
  CHECK(backedUp(32) == 1024);

  // CHECK: remark: backs up all of 'p', because the address of a write (shapes.cu:{{[0-9]+}}) depends on data
#pragma redundant
  scatter<<<1, 1>>>(data, zeros.data);
  CHECK(backedUp(1) == 4 * size_t(Whole));
}
