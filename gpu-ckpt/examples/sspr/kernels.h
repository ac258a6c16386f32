// SSPR as three kernels. Each adds to `ap`, so running one twice is wrong
// unless `ap` is restored in between.

#ifndef CKPT_GPU_EXAMPLES_SSPR_KERNELS_H
#define CKPT_GPU_EXAMPLES_SSPR_KERNELS_H

#include "../support.h"
#include "problem.h"

/// A thread for each column. Neighbouring threads write a column apart.
static __global__ void ssprNaive(Problem p, const float *x, float *ap) {
  int j = threadX();
  if (j >= p.n)
    return;
  float scale = p.alpha * x[p.vectorAt(j)];
  float *column = ap + p.columnAt(j);
  for (int i = p.firstRow(j); i < p.endRow(j); i++)
    column[i] += scale * x[p.vectorAt(i)];
}

/// The same, with x passing through shared memory a tile at a time. Threads
/// past the last column still load, so that all reach every barrier.
static __global__ void ssprShared(Problem p, const float *x, float *ap) {
  constexpr int Width = Line;
  __shared__ float tile[Width];
  int lane = threadIdx.x, left = blockIdx.x * Width, j = left + lane;
  int blockEnd = p.endRow(min(left + Width, p.n) - 1);
  float scale = j < p.n ? p.alpha * x[p.vectorAt(j)] : 0;
  for (int top = p.firstRow(left); top < blockEnd; top += Width) {
    if (top + lane < p.n)
      tile[lane] = x[p.vectorAt(top + lane)];
    __syncthreads();
    if (j < p.n) {
      float *column = ap + p.columnAt(j);
      int end = min(top + Width, p.endRow(j));
      for (int i = max(top, p.firstRow(j)); i < end; i++)
        column[i] += scale * tile[i - top];
    }
    __syncthreads();
  }
}

/// A block for each column. Neighbouring threads write neighbouring elements.
static __global__ void ssprCoalesced(Problem p, const float *x, float *ap) {
  int j = blockIdx.x;
  float scale = p.alpha * x[p.vectorAt(j)];
  float *column = ap + p.columnAt(j);
  for (int i = p.firstRow(j) + threadIdx.x; i < p.endRow(j); i += Line)
    column[i] += scale * x[p.vectorAt(i)];
}

template <void Kernel(Problem, const float *, float *)>
void launch(unsigned blocks, Problem p, const float *x, float *ap,
            bool guarded) {
  if (guarded) { // NOLINT(bugprone-branch-clone): the pragma is the difference
#pragma redundant out(ap)
    Kernel<<<blocks, Line>>>(p, x, ap);
  } else {
    Kernel<<<blocks, Line>>>(p, x, ap);
  }
}

inline void gpuNaive(Problem p, const float *x, float *ap, bool guarded) {
  launch<ssprNaive>(linesFor(p.n), p, x, ap, guarded);
}

inline void gpuShared(Problem p, const float *x, float *ap, bool guarded) {
  launch<ssprShared>(linesFor(p.n), p, x, ap, guarded);
}

inline void gpuCoalesced(Problem p, const float *x, float *ap, bool guarded) {
  launch<ssprCoalesced>(p.n, p, x, ap, guarded);
}

#endif
