// Shared by the guard's tests, which build with nvcc as well as with ckpt-c++.
#pragma once
#include "check.h"

#include <ckpt/gpu.hpp>

#include <cuda_runtime.h>
#include <vector>

using namespace ckpt::gpu;

#define CUDA(call) CHECK((call) == cudaSuccess)

template <class T> struct Buffer {
  explicit Buffer(const std::vector<T> &values) : count(values.size()) {
    CUDA(cudaMalloc(&data, count * sizeof(T)));
    CUDA(cudaMemcpy(data, values.data(), count * sizeof(T),
                    cudaMemcpyHostToDevice));
    // That copy may still be under way, and not every stream waits for it.
    CUDA(cudaStreamSynchronize(nullptr));
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }

  std::vector<T> read() const {
    std::vector<T> values(count);
    CUDA(cudaMemcpy(values.data(), data, count * sizeof(T),
                    cudaMemcpyDeviceToHost));
    return values;
  }
  Output all() const { return output(data, count); }

  T *data = nullptr;
  size_t count;
};

struct OwnStream {
  OwnStream() {
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  OwnStream(const OwnStream &) = delete;
  ~OwnStream() { cudaStreamDestroy(stream); }
  operator cudaStream_t() const { return stream; }

  cudaStream_t stream = nullptr;
};

constexpr unsigned Count = 1003, Victim = 777, Blocks = 4, Threads = 256;

/// An in-place update, so wrong if it is applied twice. Execution e corrupts
/// element Victim, in its own way, if bit e of `faulty` is set.
static __global__ void update(unsigned *data, unsigned *executions,
                              unsigned faulty) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= Count)
    return;
  data[i] = 3 * data[i] + 1;
  if (i == Victim) {
    unsigned bit = 1U << atomicAdd(executions, 1U) % 32;
    data[i] ^= faulty & bit;
  }
}

/// The test data after `updates` correct updates.
inline std::vector<unsigned> after(int updates) {
  std::vector<unsigned> values(Count);
  // Not affine, so that a backup stores all of it.
  for (unsigned i = 0; i < Count; ++i)
    values[i] = i * i;
  for (unsigned &value : values)
    for (int i = 0; i < updates; ++i)
      value = 3 * value + 1;
  return values;
}

struct Subject {
  Buffer<unsigned> values{after(0)}, executions{{0}};
  unsigned faulty = 0;

  void operator()(const Execution &execution) const {
    update<<<Blocks, Threads, 0, execution.stream>>>(
        execution.redirect(values.data), executions.data, faulty);
  }
};

inline bool says(const Report &report, const char *words) {
  return report.message.find(words) != std::string::npos;
}
