// What covariance and correlation share. A row of the data is an observation,
// and a column is a variable.

#ifndef CKPT_GPU_EXAMPLES_STATISTICS_H
#define CKPT_GPU_EXAMPLES_STATISTICS_H

#include "support.h"

static __global__ void columnMeans(int rows, int columns, const float *data,
                                   float *mean) {
  int j = threadX();
  if (j >= columns)
    return;
  float sum = 0;
  for (int i = 0; i < rows; i++)
    sum += data[i * columns + j];
  mean[j] = sum / rows;
}

/// result = data' data / (rows - 1). The thread for an element of the upper
/// triangle also writes its mirror image, which no other thread touches.
static __global__ void columnProducts(int rows, int columns, const float *data,
                                      float *result) {
  int j = threadY(), k = threadX();
  if (k >= columns || j > k)
    return;
  float sum = 0;
  for (int i = 0; i < rows; i++)
    sum += data[i * columns + j] * data[i * columns + k];
  result[j * columns + k] = result[k * columns + j] = sum / (rows - 1);
}

/// The sample covariance, as E[xy] - E[x] E[y]: not the way the kernels go.
inline Doubles referenceCovariance(int rows, int columns, const Floats &data) {
  Doubles sums(columns), result(columns * columns);
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      double value = data[i * columns + j];
      sums[j] += value;
      for (int k = 0; k < columns; k++)
        result[j * columns + k] += value * data[i * columns + k];
    }
  for (int j = 0; j < columns; j++)
    for (int k = 0; k < columns; k++) {
      double &element = result[j * columns + k];
      element = (element - sums[j] * sums[k] / rows) / (rows - 1);
    }
  return result;
}

#endif
