// A = Q R by modified Gram-Schmidt. A and Q are stored by columns and R by
// rows, so what a step writes is contiguous. The out clauses name just that:
// without extents, each of the many launches would back up whole matrices.

#include "support.h"

/// One block of Line threads, which adds in a fixed order. Atomic additions
/// would round differently from one execution to the next.
__global__ void measure(int rows, const float *column, float *length) {
  __shared__ float sums[Line];
  float sum = 0;
  for (int i = threadIdx.x; i < rows; i += Line)
    sum += column[i] * column[i];
  sums[threadIdx.x] = sum;
  for (unsigned half = Line / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    *length = sqrtf(sums[0]);
}

__global__ void normalise(int rows, const float *column, const float *length,
                          float *unit) {
  int i = threadX();
  if (i < rows)
    unit[i] = column[i] / *length;
}

/// Takes from each of `count` columns its share of `unit`, and records it.
__global__ void project(int rows, int count, const float *unit, float *rest,
                        float *shares) {
  int j = threadX();
  if (j >= count)
    return;
  float share = 0;
  for (int i = 0; i < rows; i++)
    share += unit[i] * rest[j * rows + i];
  for (int i = 0; i < rows; i++)
    rest[j * rows + i] -= share * unit[i];
  shares[j] = share;
}

static void factorise(int rows, int columns, float *a, float *q, float *r) {
  for (int k = 0; k < columns; k++) {
    float *column = a + k * rows, *unit = q + k * rows;
    float *length = r + k * columns + k;
#pragma redundant out(length[0 : 1])
    measure<<<1, Line>>>(rows, column, length);
#pragma redundant out(unit[0 : rows])
    normalise<<<linesFor(rows), Line>>>(rows, column, length, unit);

    int count = columns - k - 1;
    if (count == 0)
      break;
    float *rest = column + rows, *shares = length + 1;
#pragma redundant out(rest[0 : count * rows], shares[0 : count])
    project<<<linesFor(count), Line>>>(rows, count, unit, rest, shares);
  }
}

/// Turns `q` from A into Q, a column at a time, and returns R.
static Doubles reference(int rows, int columns, Doubles &q) {
  auto dot = [&](int j, int k) {
    double sum = 0;
    for (int i = 0; i < rows; i++)
      sum += q[j * rows + i] * q[k * rows + i];
    return sum;
  };
  Doubles r(columns * columns);
  for (int j = 0; j < columns; j++) {
    for (int k = 0; k < j; k++) {
      double share = r[k * columns + j] = dot(j, k);
      for (int i = 0; i < rows; i++)
        q[j * rows + i] -= share * q[k * rows + i];
    }
    double length = r[j * columns + j] = std::sqrt(dot(j, j));
    for (int i = 0; i < rows; i++)
      q[j * rows + i] /= length;
  }
  return r;
}

int main(int argc, char **argv) {
  int columns = start(argc, argv, 512), rows = columns + 3;
  Floats a = randomFloats(rows * columns);
  // A heavy diagonal keeps A well conditioned, so that floats are enough.
  for (int j = 0; j < columns; j++)
    a[j * rows + j] += 2 * std::sqrt(rows);

  DeviceArray q(rows * columns), r(columns * columns);
  factorise(rows, columns, DeviceArray(a), q, r);

  Doubles expectedQ(a.begin(), a.end());
  Doubles expectedR = reference(rows, columns, expectedQ);
  return verdict(matches("Q", q.download(), expectedQ) &&
                 matches("R", r.download(), expectedR));
}
