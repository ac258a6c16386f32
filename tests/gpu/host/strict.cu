// In strict mode, the host executor is as unkind as CUDA may be.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && env CKPT_HOST_DEVICES=2 %t
// RUN: env CKPT_HOST_DEVICES=2 CKPT_HOST_LAYOUT=packed CKPT_HOST_STRICT=7 %t
// RUN: not --crash %t peek && env CKPT_HOST_STRICT=0 %t peek
// RUN: not --crash %t free-body 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: a graph is used after CUDA has freed it
// RUN: env CKPT_HOST_STRICT=yes not --crash %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: CKPT_HOST_STRICT must be a seed, or 0, not 'yes'

// A seed gives one order, and another seed another.
// RUN: %t order > %t.1 && %t order | cmp - %t.1
// RUN: env CKPT_HOST_STRICT=99 %t order | not cmp - %t.1

#include "Inputs/managed.h"

#include <string>
#include <thread>

__global__ void append(int *digits, int digit) {
  *digits = *digits * 10 + digit;
}

static cudaStream_t newStream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  CUDA(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

/// Returns a letter for each of many rounds: 'y' if the launches ran in order.
static std::string orders(cudaStream_t first, cudaStream_t second, bool waits) {
  int *digits = managed<int>(1);
  cudaEvent_t event;
  CUDA(cudaEventCreate(&event));
  std::string seen;
  while (seen.size() < 40) {
    *digits = 0;
    append<<<1, 1, 0, first>>>(digits, 1);
    CUDA(cudaEventRecord(event, first));
    if (waits)
      CUDA(cudaStreamWaitEvent(second, event));
    append<<<1, 1, 0, second>>>(digits, 2);
    CUDA(cudaDeviceSynchronize());
    seen += *digits == 12 ? 'y' : 'n';
  }
  return seen;
}

static void testOrder() {
  auto isKept = [](const std::string &seen) {
    return seen.find('n') > seen.size();
  };
  CHECK(!isKept(orders(newStream(), newStream(), false)));
  CHECK(isKept(orders(newStream(), newStream(), true)));
  CHECK(!isKept(orders(nullptr, newStream(), false)));
  CHECK(isKept(orders(nullptr, newStream(cudaStreamDefault), false)));
  CHECK(isKept(orders(newStream(cudaStreamDefault), nullptr, false)));

  // Work is still to be done when its launch returns, and is done in the end
  // even if the host waits in a way of its own.
  volatile int *digits = managed<int>(1);
  int late = 0;
  for (int round = 0; round < 20; ++round) {
    *digits = 0;
    append<<<1, 1>>>(const_cast<int *>(digits), 1);
    late += *digits == 0;
    while (round == 0 ? *digits == 0
                      : cudaStreamQuery(nullptr) == cudaErrorNotReady)
      std::this_thread::yield();
    CUDA(cudaDeviceSynchronize());
  }
  CHECK(late > 0);
}

static cudaError_t allocateElsewhere(cudaStreamCaptureMode mode) {
  cudaError_t result;
  std::thread([&] {
    void *memory;
    cudaThreadExchangeStreamCaptureMode(&mode);
    result = cudaMalloc(&memory, 1);
  }).join();
  return result;
}

static void testCaptureModes() {
  cudaStream_t stream = newStream(), other = newStream();
  cudaGraph_t graph;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  CUDA(allocateElsewhere(cudaStreamCaptureModeGlobal));
  CUDA(cudaStreamEndCapture(stream, &graph));

  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(allocateElsewhere(cudaStreamCaptureModeRelaxed));
  CHECK(allocateElsewhere(cudaStreamCaptureModeGlobal) ==
        cudaErrorStreamCaptureUnsupported);
  CHECK(cudaStreamEndCapture(stream, &graph) ==
        cudaErrorStreamCaptureInvalidated);

  int *digits = managed<int>(1);
  cudaEvent_t fork;
  CUDA(cudaEventCreate(&fork));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaEventRecord(fork, stream));
  CUDA(cudaStreamWaitEvent(other, fork));
  append<<<1, 1, 0, other>>>(digits, 1);
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureUnjoined);
}

static cudaGraph_t addBody(cudaGraph_t &graph) {
  cudaGraphNodeParams how = {};
  cudaGraphNode_t node;
  CUDA(cudaGraphCreate(&graph, 0));
  CUDA(cudaGraphConditionalHandleCreate(&how.conditional.handle, graph));
  how.type = cudaGraphNodeTypeConditional;
  how.conditional.size = 1;
  CUDA(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &how));
  return how.conditional.phGraph_out[0];
}

static void testConditionalLimits() {
  cudaGraph_t graph, other, body = addBody(graph);
  cudaGraphNode_t node;
  cudaGraphExec_t first, second;
  CHECK(cudaGraphClone(&other, graph) != cudaSuccess);
  CUDA(cudaGraphCreate(&other, 0));
  CHECK(cudaGraphAddChildGraphNode(&node, other, nullptr, 0, graph) !=
        cudaSuccess);
  CUDA(cudaGraphInstantiate(&first, graph));
  CHECK(cudaGraphInstantiate(&second, graph) != cudaSuccess);
  CUDA(cudaGraphExecDestroy(first));
  cudaHostNodeParams call = {[](void *) {}, nullptr};
  CUDA(cudaGraphAddHostNode(&node, body, nullptr, 0, &call));
  CHECK(cudaGraphInstantiate(&second, graph) != cudaSuccess);
}

static void freeBody() {
  cudaGraph_t graph, body = addBody(graph);
  cudaStream_t stream = newStream();
  CUDA(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                     cudaStreamCaptureModeRelaxed));
  void *memory;
  CHECK(cudaMallocAsync(&memory, 1, stream) != cudaSuccess);
  CHECK(cudaStreamEndCapture(stream, &body) != cudaSuccess);
  cudaGraphDestroy(graph);
}

static void testDevices() {
  int *onFirst, found = 0;
  CUDA(cudaMalloc(&onFirst, sizeof(int)));
  CUDA(cudaMemset(onFirst, 0, sizeof(int)));
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaSetDevice(1));
  CUDA(cudaDeviceEnablePeerAccess(0, 0));
  append<<<1, 1>>>(onFirst, 7);
  CUDA(cudaMemcpy(&found, onFirst, sizeof found, cudaMemcpyDeviceToHost));
  CHECK(found == 7);
  CUDA(cudaDeviceDisablePeerAccess(0));
  append<<<1, 1>>>(onFirst, 7);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

int main(int argc, char **argv) {
  std::string mode = argc > 1 ? argv[1] : "";
  if (volatile int *memory; mode == "peek")
    return cudaMalloc(const_cast<int **>(&memory), sizeof(int)) + *memory * 0;
  if (mode == "order")
    return puts(orders(newStream(), newStream(), false).c_str()) < 0;
  if (mode == "free-body")
    return freeBody(), 0;
  testOrder();
  testCaptureModes();
  testConditionalLimits();
  testDevices();
}
