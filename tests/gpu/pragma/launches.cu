// A pragma guards a launch however it is made, and whatever its pointers are.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && %t | count 1
// RUN: not --crash %t unhandled 2>&1 | FileCheck %s
// CHECK: ckpt: {{.*}}launches.cu:{{[0-9]+}}: kernel 'step' failed: no majority in 4 votes{{.*}}non-deterministic

#include "../guard/Inputs/support.h"

#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

static std::string failure;

/// Whether the last launch failed with these words.
static bool failedWith(const char *words) {
  return std::exchange(failure, "").find(words) != std::string::npos;
}

/// Whether the launches since the last call took this many executions.
static bool took(uint64_t executions) {
  static uint64_t before;
  uint64_t now = counters().executions;
  return now - std::exchange(before, now) == executions && failure.empty();
}

__global__ void inc(int *p, int n) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    ++p[i];
}
__global__ void scatter(int *p, const int *to, int n) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    ++p[to[i]];
}
__global__ void rows(int **table) { ++**table; }
__global__ void swapHalves(int *p) {
  int other = p[1 - blockIdx.x];
  cooperative_groups::this_grid().sync();
  p[blockIdx.x] = other + 1;
}
__global__ void greet() { printf("once\n"); }

static void testCalls() {
  Buffer<int> p({0, 10});
  int n = 1;
  void *arguments[] = {&p.data, &n};
  cudaLaunchConfig_t how = {1, 1, 0, nullptr, nullptr, 0};
#pragma redundant
  CUDA(cudaLaunchKernel(inc, 1, 1, arguments));
  CHECK(took(2));
  CKPT_REDUNDANT(out(p.data [0:n]) mode(tmr))
  cudaLaunchKernelEx(&how, inc, p.data, n);
  CHECK(took(3));
  void (*volatile pointer)(int *, int) = inc;
#pragma redundant
  pointer<<<1, 1>>>(p.data, 1);
  CHECK(took(2));
  CUDA(cudaLaunchKernel(inc, 1, 1, arguments));
  CHECK(took(0));
#pragma redundant
  CUDA(cudaLaunchCooperativeKernel(swapHalves, 2, 1, arguments));
  CHECK(took(2) && p.read() == std::vector({11, 5}));
#pragma redundant
  greet<<<1, 1>>>();

  void (*volatile opaque)(int **) = rows;
#pragma redundant
  opaque<<<1, 1>>>(nullptr);
  CHECK(failedWith("cannot tell what it writes, because it writes through"));
}

struct Table {
  int *rows[3];
};
struct [[gnu::packed]] Packed {
  char tag;
  int *to;
};
struct Address {
  uintptr_t bits;
};
__global__ void byIndex(Table t) { ++*t.rows[threadIdx.x]; }
__global__ void byPacked(Packed p) { *p.to += p.tag; }
__global__ void byInteger(uintptr_t base, Address a, size_t stride) {
  ++*reinterpret_cast<int *>(base + threadIdx.x * stride);
  ++*reinterpret_cast<int *>((a.bits + 3) & ~uintptr_t(3));
}
template <class F> __global__ void byLambda(F f) { f(); }
__device__ void addOne(int *p) { *p += 1; }
__device__ void addTwo(int *p) { *p += 2; }
__device__ void (*adders[])(int *) = {addOne, addTwo};
__global__ void byCallee(int *p, int which) { adders[which](p); }

static void testHeldPointers() {
  Buffer<int> a({0}), b({0});
#pragma redundant
  byIndex<<<1, 2>>>({{a.data, b.data, nullptr}});
#pragma redundant
  byPacked<<<1, 1>>>({1, a.data});
#pragma redundant
  byInteger<<<1, 1>>>(uintptr_t(a.data), {uintptr_t(b.data)}, 4);
#pragma redundant
  byLambda<<<1, 1>>>([to = b.data] __device__ { ++*to; });
#pragma redundant
  byCallee<<<1, 1>>>(a.data, 1);
  CHECK(took(10) && a.read()[0] == 5 && b.read()[0] == 3);
}

static void testWritingNothing() {
  Buffer<int> a(std::vector<int>(64));
  int onHost = 0;
  for (int *p : {&onHost, a.data + a.count, reinterpret_cast<int *>(64)}) {
#pragma redundant
    inc<<<1, 32>>>(p, 0);
#pragma redundant out(p)
    scatter<<<1, 32>>>(p, p, 0);
    CHECK(took(4));
  }
#pragma redundant
  inc<<<1, 32>>>(&onHost, 1);
  CHECK(failedWith("output 'p' is not device memory"));
  int *alias = a.data;
  Buffer<int> b({0});
#pragma redundant out(b.data)
  inc<<<1, 1>>>(alias, 1);
  CHECK(failedWith("argument 1, which lies in no output"));
}

/// Each execution adds another number of last places, as a sum in another order
/// may. It counts them through a pointer that the guard does not know of.
template <class T>
__global__ void drift(T *p, unsigned **executions, float step) {
  *p = T(1 + step * atomicAdd(*executions, 1));
}

template <class T> static void testShortFloats(float lastPlace) {
  Buffer<T> x({T(0.0F)});
  Buffer<unsigned> count({0});
  Buffer<unsigned *> table({count.data});
#pragma redundant out(x.data) tolerance(1.5 * lastPlace)
  drift<<<1, 1>>>(x.data, table.data, lastPlace);
  CHECK(took(2));
#pragma redundant out(x.data) tolerance(lastPlace / 2) retries(0)
  drift<<<1, 1>>>(x.data, table.data, lastPlace);
  CHECK(failedWith("no majority") && took(3));
}

#define DRIVER(name) reinterpret_cast<decltype(&(name))>(findInDriver(#name))
static void *findInDriver(const char *name) {
  void *function = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion(name, &function, 12000, 0));
  return function;
}

/// An array of virtual memory is guarded whole, or refused.
static void testVirtualMemory() {
  constexpr size_t Part = 2 << 20, Each = Part / sizeof(int);
  CUdeviceptr base = 0;
  CHECK(!DRIVER(cuMemAddressReserve)(&base, 6 * Part, 0, 0, 0));
  auto map = [&](size_t part) {
    CUmemAllocationProp how = {};
    how.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    how.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {how.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr at = base + part * Part;
    CHECK(!DRIVER(cuMemCreate)(&memory, Part, &how, 0) &&
          !DRIVER(cuMemMap)(at, Part, 0, memory, 0) &&
          !DRIVER(cuMemSetAccess)(at, Part, &access, 1));
    CUDA(cudaMemset(reinterpret_cast<void *>(at), 0, Part));
  };
  map(0), map(1), map(2);
  auto *p = reinterpret_cast<int *>(base);
  Buffer<int> to({0, Each, 3 * Each - 1});
#pragma redundant
  scatter<<<1, 3>>>(p, to.data, 3);
  for (int index : to.read()) {
    int value = 0;
    CUDA(cudaMemcpy(&value, p + index, sizeof value, cudaMemcpyDefault));
    CHECK(value == 1);
  }
  map(4);
#pragma redundant
  inc<<<1, 32>>>(p, 32);
#pragma redundant out(p[0 : 3 * Each])
  scatter<<<1, 3>>>(p, to.data, 3);
  CHECK(took(6));
#pragma redundant
  scatter<<<1, 3>>>(p, to.data, 3);
  CHECK(failedWith("virtual memory with gaps"));
}

static void testPoolAndManagedMemory() {
  int *pooled = nullptr, *managed = nullptr;
  CUDA(cudaMallocAsync(&pooled, 4096, nullptr));
  CUDA(cudaMallocManaged(&managed, 4096));
  Buffer<int> to({1023});
  for (int *p : {pooled, managed}) {
    int value = 0;
    CUDA(cudaMemset(p, 0, 4096));
#pragma redundant
    scatter<<<1, 1>>>(p, to.data, 1);
    CUDA(cudaMemcpy(&value, p + 1023, sizeof value, cudaMemcpyDefault));
    CHECK(took(2) && value == 1);
  }
}

__global__ void step(unsigned *data, unsigned **executions, unsigned faulty) {
  for (unsigned i = 0; i < Count; ++i)
    data[i] = 3 * data[i] + 1;
  data[Victim] ^= faulty & 1U << atomicAdd(*executions, 1U);
}

static void testFailures(bool isCaptured, unsigned faulty, bool ok) {
  OwnStream stream;
  Subject subject;
  Buffer<unsigned *> table({subject.executions.data});
  if (isCaptured)
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
#pragma redundant out(subject.values.data)
  step<<<1, 1, 0, stream>>>(subject.values.data, table.data, faulty);
  if (cudaGraph_t graph = nullptr; isCaptured) {
    cudaGraphExec_t executable = nullptr;
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(failure.empty());
    CUDA(cudaGraphLaunch(executable, stream));
    CUDA(cudaStreamSynchronize(stream));
  }
  CHECK(failedWith("no majority") != ok && subject.values.read() == after(ok));
}

int main(int argc, char **) {
  if (argc > 1)
    testFailures(false, ~0U, false);
  set_failure_handler([](const Failure &f) { failure = f.report.message; });
  testCalls();
  testHeldPointers();
  testWritingNothing();
  testShortFloats<__half>(0x1p-10F);
  testShortFloats<__nv_bfloat16>(0x1p-7F);
  testVirtualMemory();
  testPoolAndManagedMemory();
  for (bool isCaptured : {false, true}) {
    testFailures(isCaptured, 0b11, true);
    testFailures(isCaptured, ~0U, false);
  }
  Buffer<int> a({0});
#pragma redundant
  inc<<<1, 5000>>>(a.data, 1);
  CHECK(failedWith("cannot launch"));
}
