// Three matrix products, G = (A B) (C D), through one guarded launch.

#include "support.h"

/// c = a b, where a is rows by inner and b is inner by columns.
__global__ void product(int rows, int inner, int columns, const float *a,
                        const float *b, float *c) {
  int i = threadY(), j = threadX();
  if (i >= rows || j >= columns)
    return;
  float sum = 0;
  for (int k = 0; k < inner; k++)
    sum += a[i * inner + k] * b[k * columns + j];
  c[i * columns + j] = sum;
}

static void multiply(int rows, int inner, int columns, const float *a,
                     const float *b, float *c) {
#pragma redundant out(c[0 : rows * columns])
  product<<<tilesFor(rows, columns), Tile>>>(rows, inner, columns, a, b, c);
}

template <class Matrix>
static Doubles reference(int rows, int inner, int columns, const Matrix &a,
                         const Matrix &b) {
  Doubles c(rows * columns);
  for (int i = 0; i < rows; i++)
    for (int k = 0; k < inner; k++)
      for (int j = 0; j < columns; j++)
        c[i * columns + j] += double{a[i * inner + k]} * b[k * columns + j];
  return c;
}

int main(int argc, char **argv) {
  int n0 = start(argc, argv, 512);
  int n1 = n0 + 1, n2 = n0 + 2, n3 = n0 + 3, n4 = n0 + 4;
  Floats a = randomFloats(n0 * n1), b = randomFloats(n1 * n2);
  Floats c = randomFloats(n2 * n3), d = randomFloats(n3 * n4);

  DeviceArray ab(n0 * n2), cd(n2 * n4), g(n0 * n4);
  multiply(n0, n1, n2, DeviceArray(a), DeviceArray(b), ab);
  multiply(n2, n3, n4, DeviceArray(c), DeviceArray(d), cd);
  multiply(n0, n2, n4, ab, cd, g);

  return verdict(matches("G", g.download(),
                         reference(n0, n2, n4, reference(n0, n1, n2, a, b),
                                   reference(n2, n3, n4, c, d))));
}
