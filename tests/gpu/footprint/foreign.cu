// Where allocations lie side by side, a pointer that is just outside its array
// lies in a neighbour. The guard must not take that for the array.
// REQUIRES: cuda
// RUN: %cuda %s -o %t && env CKPT_HOST_LAYOUT=packed CKPT_GPU_GUARD=copy %t
// RUN: env CKPT_HOST_LAYOUT=packed %t logged

#include "check.h"

#include <algorithm>
#include <ckpt/gpu.hpp>
#include <utility>
#include <vector>

using namespace ckpt::gpu;

constexpr int Count = 128;

__global__ void increment(int *p, int first) { ++p[first + int(threadIdx.x)]; }

__global__ void incrementIf(int *p, int first, const int *flags) {
  if (flags[threadIdx.x])
    ++p[first + int(threadIdx.x)];
}

__global__ void copyFromOne(int *to, const int *from) {
  to[threadIdx.x] = from[threadIdx.x + 1];
}

__global__ void gatherFromOne(int *to, const int *from, const int *indices) {
  to[threadIdx.x] = from[indices[threadIdx.x] + 1];
}

static Status status = Status::ok;
static std::string message;

static bool was(Status expected) {
  return std::exchange(status, Status::ok) == expected;
}

static void fill(int *array, int value) {
  std::vector<int> values(Count, value);
  CHECK(cudaMemcpy(array, values.data(), Count * sizeof *array,
                   cudaMemcpyHostToDevice) == cudaSuccess);
}

static int *filled(int value) {
  int *array = nullptr;
  CHECK(cudaMalloc(&array, Count * sizeof *array) == cudaSuccess);
  fill(array, value);
  return array;
}

static bool holds(const int *array, int value) {
  int values[Count];
  CHECK(cudaMemcpy(values, array, sizeof values, cudaMemcpyDeviceToHost) ==
        cudaSuccess);
  return std::count(values, values + Count, value) == Count;
}

int main(int argc, char **) {
  set_failure_handler([](const Failure &f) {
    status = f.report.status;
    message = f.report.message;
  });
  int *a = filled(1), *b = filled(2), *zeros = filled(0);
  CHECK(b == a + Count && zeros == b + Count);

  // A must-write is refused before the launch.
#pragma redundant
  increment<<<1, Count>>>(b - 1, 1);
  CHECK(message.find("holds no output") != std::string::npos);
  CHECK(was(Status::invalid_argument) && holds(b, 2));
#pragma redundant
  increment<<<1, Count>>>(b + Count, -Count);
  CHECK(was(Status::invalid_argument) && holds(b, 2));
#pragma redundant
  increment<<<1, Count>>>(b + 1, -1);
  CHECK(was(Status::ok) && holds(b, 3));

  // A pointer that lies in an output does not follow that to its copies.
#pragma redundant
  copyFromOne<<<1, Count>>>(a, b - 1);
  CHECK(was(Status::ok) && holds(a, 3) && counters().corrected == 0);
  fill(a, 1);
#pragma redundant
  gatherFromOne<<<1, Count>>>(a, b - 1, zeros);
  CHECK(was(Status::ok) && holds(a, 3) && counters().corrected == 0);

  // Any other write is a failure only if it happens, and not under a log.
#pragma redundant
  incrementIf<<<1, Count>>>(b - 1, 1, zeros);
  CHECK(was(Status::ok) && holds(b, 3));
#pragma redundant
  incrementIf<<<1, Count>>>(b - 1, 1, a);
  CHECK(argc > 1 ? was(Status::ok) && holds(b, 4) : was(Status::input_damaged));
}
