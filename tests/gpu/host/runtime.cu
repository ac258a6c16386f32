// The runtime's calls, and how kernels fail.
// REQUIRES: cuda
// RUN: %cuda -c %s -o %t.o && %cuda %t.o -lcudart -o %t
// RUN: env CKPT_HOST_MEMORY=10000000 %t 2>&1 | FileCheck %s
// RUN: not --crash %t host
#include "Inputs/managed.h"

#include <assert.h>

__global__ void add(int *cell, int amount) { *cell += amount; }

__global__ void countDown(int *cell, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, --*cell > 0);
}

static void badCalls() {
  int onHost = 0, *cell = managed<int>(1);
  void *big;
  add<<<0, 1>>>(cell, 1);
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
  add<<<1, dim3(64, 32)>>>(cell, 1);
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
  add<<<1, 1, 100000>>>(cell, 1);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CUDA(cudaGetLastError());
  CUDA(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            100000));
  add<<<1, 1, 100000>>>(cell, 1);
  CUDA(cudaDeviceSynchronize());
  CHECK(*cell == 1);

  CHECK(cudaMalloc(&big, 20000000) == cudaErrorMemoryAllocation);
  CHECK(cudaMemcpy(&onHost, cell, 4, cudaMemcpyHostToDevice) ==
        cudaErrorInvalidValue);
  CHECK(cudaMemset(cell, 0, 5) == cudaErrorInvalidValue);
  CHECK(cudaFree(&onHost) == cudaErrorInvalidValue);
  CHECK(cudaGetSymbolAddress(&big, onHost) == cudaErrorInvalidSymbol);
  CUDA(cudaFree(cell));
  CHECK(cudaFree(cell) == cudaErrorInvalidValue);
}

static void streamsAndGraphs() {
  int *cell = managed<int>(2);
  cudaStream_t stream, side;
  cudaEvent_t start, end;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CUDA(cudaEventCreate(&start));
  CUDA(cudaEventCreate(&end));

  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaEventRecord(start, stream));
  CUDA(cudaStreamWaitEvent(side, start));
  add<<<1, 1, 0, side>>>(cell, 5);
  CUDA(cudaEventRecord(end, side));
  CUDA(cudaStreamWaitEvent(stream, end));
  CUDA(cudaStreamEndCapture(stream, &graph));

  cudaGraphNodeParams loop = {};
  cudaGraphNode_t first, node;
  size_t nodes = 1;
  CUDA(cudaGraphGetNodes(graph, &first, &nodes));
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  CUDA(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
  CUDA(cudaGraphAddNode(&node, graph, &first, nullptr, 1, &loop));
  CUDA(cudaStreamBeginCaptureToGraph(side, loop.conditional.phGraph_out[0],
                                     nullptr, nullptr, 0,
                                     cudaStreamCaptureModeRelaxed));
  add<<<1, 1, 0, side>>>(cell + 1, 10);
  countDown<<<1, 1, 0, side>>>(cell, loop.conditional.handle);
  CUDA(cudaStreamEndCapture(side, nullptr));
  CUDA(cudaGraphInstantiate(&executable, graph));
  CUDA(cudaGraphDestroy(graph));
  CHECK(cell[0] == 0 && cell[1] == 0);

  float milliseconds = -1;
  CUDA(cudaEventRecord(start, stream));
  CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaEventRecord(end, stream));
  CUDA(cudaEventSynchronize(end));
  CUDA(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(cell[0] == 0 && cell[1] == 100 && milliseconds >= 0);

  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMalloc(&cell, 4) == cudaErrorStreamCaptureUnsupported);
  CHECK(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
  CHECK(cudaStreamEndCapture(stream, &graph) ==
        cudaErrorStreamCaptureInvalidated);
}

__global__ void fail(int *cells, int how) {
  if (how == 0)
    cells[64 + threadIdx.x] = 1;
  if (how == 1)
    cells[-2000] = 1;
  assert(how != 2);
  if (how == 3)
    __trap();
  if (how == 4 && threadIdx.x == 0)
    __syncwarp();
  __syncthreads();
}

static void expectFailure(int how, cudaError_t error) {
  int *cells = managed<int>(64);
  fail<<<1, 2>>>(cells, how);
  CHECK(cudaDeviceSynchronize() == error && cudaGetLastError() == error);
  CHECK(cudaMemset(cells, 0, 4) == error);
  CUDA(cudaDeviceReset());
}

int main(int argc, char **) {
  if (argc == 1) {
    badCalls();
    streamsAndGraphs();
  }
  // CHECK-COUNT-2: ckpt: kernel 'fail(int*, int)' made an illegal access at 0x
  expectFailure(0, cudaErrorIllegalAddress);
  expectFailure(1, cudaErrorIllegalAddress);
  // CHECK: runtime.cu:{{.*}} thread: [0,0,0] Assertion `how != 2` failed.
  expectFailure(2, cudaErrorAssert);
  expectFailure(3, cudaErrorLaunchFailure);
  // CHECK: ckpt: deadlock in kernel 'fail(int*, int)': thread 0 waits for lanes 0xffffffff
  expectFailure(4, cudaErrorLaunchFailure);

  // A fault in the host's own code is still a crash.
  if (argc > 1)
    managed<int>(64)[64] = 1;
}
