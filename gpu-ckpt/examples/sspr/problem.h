// SSPR is A += alpha x x', for a symmetric A of which one triangle is stored,
// column after column. This header says where each element lies.

#ifndef CKPT_GPU_EXAMPLES_SSPR_PROBLEM_H
#define CKPT_GPU_EXAMPLES_SSPR_PROBLEM_H

#include <cstddef>
#include <cstdlib>

struct Problem {
  bool upper;
  int n;
  float alpha;
  int incx;

  size_t packedSize() const { return size_t(n) * (size_t(n) + 1) / 2; }
  size_t vectorSize() const { return 1 + size_t(n - 1) * std::abs(incx); }

  /// Column j holds the rows from firstRow(j) up to, but without, endRow(j).
  __host__ __device__ int firstRow(int j) const { return upper ? 0 : j; }
  __host__ __device__ int endRow(int j) const { return upper ? j + 1 : n; }

  /// A(i, j) is ap[columnAt(j) + i].
  __host__ __device__ size_t columnAt(size_t j) const {
    return j * (upper ? j + 1 : 2 * size_t(n) - j - 1) / 2;
  }

  /// Element i is x[vectorAt(i)]. As in BLAS, a negative incx starts at the
  /// end.
  __host__ __device__ ptrdiff_t vectorAt(ptrdiff_t i) const {
    return (incx > 0 ? i : i - (n - 1)) * incx;
  }
};

#endif
