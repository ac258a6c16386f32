// SSPR on one CPU core.

#ifndef CKPT_GPU_EXAMPLES_SSPR_CPU_H
#define CKPT_GPU_EXAMPLES_SSPR_CPU_H

#include "../support.h"
#include "problem.h"

#include <cblas.h>

/// The definition, an element at a time.
inline void cpuNaive(Problem p, const float *x, float *ap) {
  for (int j = 0; j < p.n; j++)
    for (int i = p.firstRow(j); i < p.endRow(j); i++)
      *ap++ += p.alpha * x[p.vectorAt(i)] * x[p.vectorAt(j)];
}

/// Gathers x and scales once a column, so the inner loop is a vector update.
inline void cpuOptimised(Problem p, const float *x, float *ap) {
  Floats dense(p.n);
  for (int i = 0; i < p.n; i++)
    dense[i] = x[p.vectorAt(i)];
  for (int j = 0; j < p.n; j++) {
    float scale = p.alpha * dense[j];
    float *column = ap + p.columnAt(j);
    for (int i = p.firstRow(j), end = p.endRow(j); i < end; i++)
      column[i] += scale * dense[i];
  }
}

/// The reference. It may use several cores.
inline void openBlas(Problem p, const float *x, float *ap) {
  cblas_sspr(CblasColMajor, p.upper ? CblasUpper : CblasLower, p.n, p.alpha, x,
             p.incx, ap);
}

#endif
