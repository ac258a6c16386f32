// The correlation matrix of a table's columns. The cheap kernels always run
// three times; the one that takes nearly all the time runs twice if it can.

#include "statistics.h"

__global__ void columnDeviations(int rows, int columns, const float *data,
                                 const float *mean, float *deviation) {
  int j = threadX();
  if (j >= columns)
    return;
  float sum = 0;
  for (int i = 0; i < rows; i++) {
    float distance = data[i * columns + j] - mean[j];
    sum += distance * distance;
  }
  deviation[j] = sqrtf(sum / (rows - 1));
}

__global__ void standardise(int rows, int columns, const float *mean,
                            const float *deviation, float *data) {
  int i = threadY(), j = threadX();
  if (i < rows && j < columns)
    data[i * columns + j] = (data[i * columns + j] - mean[j]) / deviation[j];
}

static void correlation(int rows, int columns, float *data, float *result) {
  DeviceArray mean(columns), deviation(columns);
  unsigned lines = linesFor(columns);
#pragma redundant mode(tmr)
  columnMeans<<<lines, Line>>>(rows, columns, data, mean);
#pragma redundant mode(tmr)
  columnDeviations<<<lines, Line>>>(rows, columns, data, mean, deviation);
  dim3 grid = tilesFor(rows, columns);
#pragma redundant mode(tmr)
  standardise<<<grid, Tile>>>(rows, columns, mean, deviation, data);
  grid = tilesFor(columns, columns);
#pragma redundant
  columnProducts<<<grid, Tile>>>(rows, columns, data, result);
}

static Doubles reference(int rows, int columns, const Floats &data) {
  Doubles covariance = referenceCovariance(rows, columns, data);
  Doubles result = covariance;
  for (int j = 0; j < columns; j++)
    for (int k = 0; k < columns; k++)
      result[j * columns + k] /=
          std::sqrt(covariance[j * columns + j] * covariance[k * columns + k]);
  return result;
}

int main(int argc, char **argv) {
  int columns = start(argc, argv, 512), rows = columns + 3;
  Floats data = randomFloats(rows * columns);

  DeviceArray result(columns * columns);
  correlation(rows, columns, DeviceArray(data), result);

  return verdict(matches("correlation", result.download(),
                         reference(rows, columns, data)));
}
