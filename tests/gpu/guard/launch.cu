// The entry point that the compiler calls, given descriptions made here.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t
// RUN: not --crash %t unhandled 2>&1 | FileCheck %s
// CHECK: ckpt: a.cu:7: kernel 'step' failed: no majority in 4 votes{{.*}}non-deterministic

#include "../../../gpu-ckpt/abi.h"
#include "Inputs/support.h"

namespace gpuAbi = ckpt::gpu::abi;

struct Arrays {
  int padding;
  unsigned *to;
  const unsigned *from;
};

__device__ unsigned steps[3];

/// `log` counts the executions, and those that were given another `to`.
__global__ void step(Arrays arrays, uintptr_t original, unsigned *log,
                     unsigned faulty, bool countsSteps) {
  for (unsigned i = 0; i < Count; ++i)
    arrays.to[i] = 3 * arrays.from[i] + 1;
  arrays.to[Victim] ^= faulty & 1U << atomicAdd(&log[0], 1U);
  atomicAdd(&log[1], unsigned(uintptr_t(arrays.to) != original));
  if (countsSteps)
    ++steps[2];
}

struct Call {
  Buffer<unsigned> values{after(0)}, log{{0, 0}};
  Arrays arrays = {0, values.data, values.data};
  std::vector<gpuAbi::Output> outputs = {
      {values.data, gpuAbi::WholeAllocation, 4, {}, 0, "to"}};
  unsigned faulty = 0;
  bool canRedirect = true, isTmr = false, countsSteps = false;
  unsigned threads = 1;
  cudaStream_t stream = nullptr;

  void run() {
    auto original = uintptr_t(arrays.to);
    void *arguments[] = {&arrays, &original, &log.data, &faulty, &countsSteps};
    const uint64_t sizes[] = {sizeof arrays, 8, 8, 4, 1};
    const gpuAbi::PointerSlot slots[] = {{0, offsetof(Arrays, to), 1},
                                         {0, offsetof(Arrays, from), 0}};
    gpuAbi::Launch launch = {reinterpret_cast<const void *>(step),
                             "step",
                             "a.cu",
                             7,
                             {1, 1, 1},
                             {threads, 1, 1},
                             0,
                             stream,
                             arguments,
                             sizes,
                             5,
                             outputs.data(),
                             outputs.size(),
                             slots,
                             2,
                             canRedirect,
                             isTmr,
                             3,
                             0,
                             nullptr,
                             0};
    __ckpt_gpu_launch(&launch);
    CHECK(uintptr_t(arrays.to) == original);
  }
  unsigned runsOnCopies() const { return log.read()[1]; }
};

std::string failure;

void expectFailure(Call &call, const char *words) {
  call.run();
  CHECK(failure.find(words) != std::string::npos);
  CHECK(call.values.read() == after(0));
  failure.clear();
}

void testOverlap(bool canRedirect, bool isTmr) {
  Call call;
  call.canRedirect = canRedirect;
  call.isTmr = isTmr;
  call.faulty = 0b10;
  call.run();
  CHECK(call.values.read() == after(1));
  CHECK(call.runsOnCopies() == (canRedirect ? 2 : 0));
}

void testWholeAllocation() {
  Call call;
  call.outputs[0].data = call.values.data + 100;
  call.outputs[0].elementSize = 12;
  call.faulty = 0b11;
  uint64_t before = counters().backup_bytes;
  call.run();
  CHECK(call.values.read() == after(1));
  CHECK(counters().backup_bytes - before == 4 * Count);
}

/// The kernel reads the output through a pointer that lies before it.
void testPartOfAnAllocation() {
  Call call;
  Buffer<unsigned> wide(std::vector<unsigned>(Count + 1));
  call.arrays = {0, wide.data + 1, wide.data};
  call.outputs[0] = {wide.data + 1, Count, 4, {}, 0, "to"};
  call.run();
  CHECK(call.runsOnCopies() == 0 && wide.read()[3] == 13);
}

void testVariable() {
  Call call;
  call.canRedirect = false;
  call.countsSteps = true;
  call.outputs.push_back({nullptr, gpuAbi::WholeAllocation, 4, {}, 0, "none"});
  call.outputs.push_back({&steps, 4, 4, {}, 1, "steps"});
  expectFailure(call, "'steps' runs past the end");
  call.outputs.back().count = gpuAbi::WholeAllocation;
  call.run();
  unsigned found[3] = {};
  CUDA(cudaMemcpyFromSymbol(found, steps, sizeof found));
  CHECK(found[2] == 1);
}

void testFailures() {
  Call racy, badLaunch, omitted, onHost;
  racy.faulty = ~0U;
  expectFailure(racy, "non-deterministic");
  badLaunch.threads = 5000;
  expectFailure(badLaunch, "cannot launch");
  omitted.outputs[0].data = omitted.log.data;
  expectFailure(omitted, "argument 1, which lies in no output");
  onHost.outputs[0].data = &onHost;
  expectFailure(onHost, "output 'to' is not device memory");
}

void testCapture(unsigned faulty, bool ok) {
  OwnStream stream;
  Call call;
  call.stream = stream;
  call.faulty = faulty;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  call.run();
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(failure.empty());
  CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaStreamSynchronize(stream));
  CHECK(failure.empty() == ok && call.values.read() == after(ok));
  CUDA(cudaGraphExecDestroy(executable));
  CUDA(cudaGraphDestroy(graph));
  failure.clear();
}

int main(int argc, char **) {
  if (argc == 1)
    set_failure_handler([](const Failure &f) { failure = f.report.message; });
  testFailures();
  for (bool canRedirect : {false, true})
    for (bool isTmr : {false, true})
      testOverlap(canRedirect, isTmr);
  testWholeAllocation();
  testPartOfAnAllocation();
  testVariable();
  testCapture(0b11, true);
  testCapture(~0U, false);
}
