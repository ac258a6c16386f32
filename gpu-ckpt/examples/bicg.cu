// The two products in a step of the biconjugate gradient method: q = A p and
// s = A' r. The pragmas have no clauses: the compiler finds the outputs.

#include "support.h"

__global__ void multiply(int rows, int columns, const float *a, const float *p,
                         float *q) {
  int i = threadX();
  if (i >= rows)
    return;
  float sum = 0;
  for (int j = 0; j < columns; j++)
    sum += a[i * columns + j] * p[j];
  q[i] = sum;
}

__global__ void multiplyTransposed(int rows, int columns, const float *a,
                                   const float *r, float *s) {
  int j = threadX();
  if (j >= columns)
    return;
  float sum = 0;
  for (int i = 0; i < rows; i++)
    sum += a[i * columns + j] * r[i];
  s[j] = sum;
}

static void bicg(int rows, int columns, const float *a, const float *p,
                 const float *r, float *q, float *s) {
#pragma redundant
  multiply<<<linesFor(rows), Line>>>(rows, columns, a, p, q);
#pragma redundant
  multiplyTransposed<<<linesFor(columns), Line>>>(rows, columns, a, r, s);
}

int main(int argc, char **argv) {
  int columns = start(argc, argv, 4096), rows = columns + 3;
  Floats a = randomFloats(rows * columns);
  Floats p = randomFloats(columns), r = randomFloats(rows);

  DeviceArray q(rows), s(columns);
  bicg(rows, columns, DeviceArray(a), DeviceArray(p), DeviceArray(r), q, s);

  Doubles expectedQ(rows), expectedS(columns);
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      double element = a[i * columns + j];
      expectedQ[i] += element * p[j];
      expectedS[j] += element * r[i];
    }
  return verdict(matches("q", q.download(), expectedQ) &&
                 matches("s", s.download(), expectedS));
}
