#pragma once
#include "check.h"

#define CUDA(call) CHECK((call) == cudaSuccess)

template <class T> T *managed(size_t count) {
  T *values;
  CUDA(cudaMallocManaged(&values, count * sizeof(T)));
  CUDA(cudaMemset(values, 0, count * sizeof(T)));
  CUDA(cudaDeviceSynchronize());
  return values;
}
