// What the runtime is told, wherever the pragma stands. A mock of
// __ckpt_gpu_launch records each launch and runs it once.
// REQUIRES: cuda
// RUN: %cuda -I%root -O0 %s -o %t && %t
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: %cuda -I%root -O3 -g -save-temps %s -o saved && ./saved

#include "check.h"
#include "gpu-ckpt/abi.h"

#include <cstring>
#include <string>
#include <vector>

using namespace ckpt::gpu::abi;

static Launch last;
static std::vector<Output> outputs;
static int launches;

int __ckpt_gpu_launch(const Launch *launch) {
  last = *launch;
  outputs.assign(last.outputs, last.outputs + last.outputCount);
  const Kernel &kernel = *last.kernel;
  for (size_t i = 0; last.infersOutputs && i < kernel.slotCount; ++i)
    if (const PointerSlot &slot = kernel.slots[i]; slot.elementSize)
      outputs.push_back(
          {*reinterpret_cast<void **>(
               static_cast<char *>(last.arguments[slot.argument]) +
               slot.offset),
           WholeAllocation, slot.elementSize, slot.element, 0, slot.name});
  last.canRedirect &= kernel.canRedirect;
  ++launches;
  CHECK(cudaLaunchKernel(
            kernel.handle, dim3(last.grid[0], last.grid[1], last.grid[2]),
            dim3(last.block[0], last.block[1], last.block[2]), last.arguments,
            last.sharedBytes, cudaStream_t(last.stream)) == cudaSuccess);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  return cudaSuccess;
}

static bool isOutput(size_t index, const void *data, uint64_t count,
                     uint64_t size, Element element) {
  const Output &o = outputs.at(index);
  return o.data == data && o.count == count && o.elementSize == size &&
         o.element == element;
}

struct Empty {};
struct Small {
  int step;
  float *to;
};
struct Large {
  double *unused, *from, *to;
};
struct Owner {
  explicit Owner(int *to) : to(to) {}
  Owner(const Owner &other) : to(other.to) {}
  int *to;
};

static __device__ int counter;
__device__ double table[4];

template <class T> __global__ void bump(T *p) { *p += 1; }
__global__ void nothing() {}
__global__ void note() { table[++counter % 4] = 1; }
extern "C" __global__ void mix(Empty, Small s, bool flag, Large l, Owner o) {
  *s.to = s.step, *l.to = *l.from, *o.to = flag;
}

static float *f;
static double *d;
static int *n;

static void defaults() {
#pragma redundant
  bump<<<1, 1>>>(f);
  CHECK(last.line == __LINE__ - 2 && std::strstr(last.file, "lowering.cu"));
  CHECK(std::string(last.kernel->name) == "bump<float>");
  CHECK(!last.isTmr && last.maxRetries == 3 && last.tolerance == 0);
  CHECK(outputs.size() == 1 && last.canRedirect);
  CHECK(isOutput(0, f, WholeAllocation, 4, Element::Float));

#pragma redundant
  nothing<<<1, 1>>>();
  CHECK(outputs.empty() && last.kernel->argumentCount == 0);
}

static void options(bool wantsTmr, int retries) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
#pragma redundant mode(wantsTmr ? tmr : dmr),                                  \
    retries(retries + 1) tolerance(.5f)
  nothing<<<dim3(2, 3, 4), wantsTmr ? dim3(5, 6, 7) : dim3(1), 8, stream>>>();
  CHECK(last.isTmr == wantsTmr && last.maxRetries == retries + 1);
  CHECK(last.tolerance == .5 && last.stream == stream && last.sharedBytes == 8);
  CHECK(last.grid[0] == 2 && last.grid[2] == 4);
  CHECK(last.block[1] == (wantsTmr ? 6 : 1));
  cudaStreamDestroy(stream);
}

static void lists(int first) {
  float *in = f, *out = f + 1;
#pragma redundant in in, d out out, n mode(tmr)
  bump<<<1, 1>>>(out);
  CHECK(outputs.size() == 2 && last.isTmr);
  CHECK(isOutput(0, out, WholeAllocation, 4, Element::Float));
  CHECK(isOutput(1, n, WholeAllocation, 4, Element::Bits));

#define COUNT 3
  std::vector<Large> all = {{nullptr, d, d}};
  auto *rows = reinterpret_cast<float (*)[2]>(f);
  void *bytes = n;
#pragma redundant out(all[0].to[ : first ? COUNT : 1], rows[0 : 2]) out(bytes)
  bump<<<1, 1>>>(d);
  CHECK(outputs.size() == 3 && std::string(outputs[0].name) == "all[0].to");
  CHECK(isOutput(0, d, 3, 8, Element::Double));
  CHECK(isOutput(1, f, 4, 4, Element::Float));
  CHECK(isOutput(2, n, WholeAllocation, 1, Element::Bits));

#pragma redundant out(d[first : 2], f[0 : -first])
  bump<<<1, 1>>>(d);
  CHECK(isOutput(0, d + first, 2, 8, Element::Double));
  CHECK(isOutput(1, d, 0, 8, Element::Double));
  CHECK(outputs[2].count != WholeAllocation && outputs[2].count > 1ull << 60);
}

static void variables() {
#pragma redundant out(counter, table)
  note<<<1, 1>>>();
  CHECK(isOutput(0, &counter, WholeAllocation, 4, Element::Bits));
  CHECK(isOutput(1, table, WholeAllocation, 8, Element::Double));
  CHECK(outputs[0].isVariable && outputs[1].isVariable && !last.canRedirect);
#pragma redundant
  note<<<1, 1>>>();
  CHECK(outputs.empty() && last.kernel->writtenVariableCount == 2 &&
        !last.canRedirect);
}

static void arguments() {
  int evaluations = 0;
#pragma redundant
  mix<<<1, 1>>>({}, {++evaluations, f}, true, {nullptr, d, d + 1}, Owner(n));
  CHECK(evaluations == 1 && outputs.size() == 3);
  CHECK(isOutput(0, f, WholeAllocation, 4, Element::Float));
  CHECK(isOutput(1, d + 1, WholeAllocation, 8, Element::Double));
  CHECK(isOutput(2, n, WholeAllocation, 4, Element::Bits));
  const uint64_t sizes[] = {1, 16, 1, 24, 8};
  CHECK(last.kernel->argumentCount == 5 &&
        !std::memcmp(last.kernel->argumentSizes, sizes, sizeof sizes));
  const uint32_t slots[][3] = {{1, 8, 4}, {3, 8, 0}, {3, 16, 8}, {4, 0, 4}};
  CHECK(last.kernel->slotCount == 4);
  for (size_t i = 0; i < 4; ++i)
    CHECK(!std::memcmp(&last.kernel->slots[i], slots[i], sizeof slots[i]));
}

template <class T> struct Buffer {
  void bumpOnce() const {
#pragma redundant out(this->data[0 : 1])
    bump<T><<<1, 1>>>(data);
  }
  T *data;
};

#define GUARDED(launch) _Pragma("redundant") launch
#define REPEAT(statement)                                                      \
  for (int i = 0; i < 2; ++i)                                                  \
  statement

static float *launchesPlainly() {
  nothing<<<1, 1>>>();
  return f;
}

static void places(bool yes) {
  launches = 0;
  Buffer<double>{d}.bumpOnce();
  CHECK(isOutput(0, d, 1, 8, Element::Double));
  Buffer<int>{n}.bumpOnce();
  CHECK(isOutput(0, n, 1, 4, Element::Bits));
  REPEAT(GUARDED((bump<<<1, 1>>>(f))));
  CHECK(launches == 4);

  if (!yes)
#pragma redundant
    bump<<<1, 1>>>(f);
  else
#pragma redundant
    bump<<<1, 1>>>(d);
  CHECK(launches == 5 && outputs[0].data == d);
  if (!yes)
#pragma redundant
    bump<<<1, 1>>>(f);
  CHECK(launches == 5);

  [[maybe_unused]] std::string needsCleanup(40, 'x');
  [&] {
#pragma redundant retries(needsCleanup.size())
    bump<<<1, 1>>>(launchesPlainly());
  }();
  bump<<<1, 1>>>(f);
  CHECK(launches == 6 && last.maxRetries == 40);

  void (*kernel)(int *) = yes ? bump<int> : nullptr;
#pragma redundant out(n)
  kernel<<<1, 1>>>(n);
  CHECK(launches == 7 && std::string(last.kernel->name) == "bump<int>");
}

int main(int argc, char **) {
  cudaMalloc(&f, 64), cudaMalloc(&d, 64), cudaMalloc(&n, 64);
  defaults();
  options(argc == 1, argc);
  options(argc != 1, 7);
  lists(argc);
  variables();
  arguments();
  places(argc == 1);
}
