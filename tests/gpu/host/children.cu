// Kernels that launch kernels, and processes that share device memory.
// REQUIRES: cuda
// RUN: echo '{"kernels": [{"name": "append"}]}' > %t.json
// RUN: %cuda -fgpu-rdc --ckpt-plan=%t.json %s -o %t && %t

#include "../guard/Inputs/support.h"

// Clang gives a launch from the device a default argument of 0.
// NOLINTBEGIN(modernize-use-nullptr)
static __global__ void append(char digit, long *number) {
  *number = 10 * *number + digit;
}

struct alignas(16) Depth {
  int left;
};

/// A tail launch waits for the other children, and for theirs.
static __global__ void descend(long *number, Depth depth) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(char(depth.left), number);
  append<<<1, 1>>>(9, number);
  if (depth.left > 1)
    descend<<<1, 1>>>(number, {depth.left - 1});
  if (cudaGetLastError() != cudaSuccess)
    __trap();
  append<<<0, 1>>>(8, number);
  if (cudaGetLastError() != cudaErrorInvalidConfiguration)
    __trap();
}

// NOLINTEND(modernize-use-nullptr)

static void testChildKernels() {
  Buffer<long> number({0});
  long *data = number.data;
#pragma redundant out(data)
  descend<<<1, 1>>>(data, {3});
  CHECK(number.read()[0] == 999123 && counters().executions == 2);
}

/// The executor has threads by now, so the other process starts afresh.
static void testSharedMemory(const char *program) {
  Buffer<long> number({4});
  cudaIpcMemHandle_t handle;
  CUDA(cudaIpcGetMemHandle(&handle, number.data));
  FILE *other = popen((program + std::string(" other")).c_str(), "w"); // NOLINT
  CHECK(fwrite(&handle, sizeof handle, 1, other) == 1 && pclose(other) == 0);
  CHECK(number.read()[0] == 42);
}

static void runOtherProcess() {
  cudaIpcMemHandle_t handle;
  void *number = nullptr;
  cudaEvent_t event = nullptr;
  CHECK(fread(&handle, sizeof handle, 1, stdin) == 1);
  CUDA(cudaIpcOpenMemHandle(&number, handle, cudaIpcMemLazyEnablePeerAccess));
  CUDA(cudaIpcOpenEventHandle(&event, {}));
  append<<<1, 1>>>(2, static_cast<long *>(number));
  CUDA(cudaEventRecord(event));
  CHECK(counters().executions == 2);
  CHECK(cudaFree(number) == cudaErrorInvalidValue);
  CUDA(cudaIpcCloseMemHandle(number));
}

int main(int argc, char **argv) {
  if (argc > 1)
    return runOtherProcess(), 0;
  testChildKernels();
  testSharedMemory(argv[0]);
}
