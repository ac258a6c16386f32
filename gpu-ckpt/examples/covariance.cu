// The covariance matrix of a table's columns. `centre` works in place, so each
// of its executions must start from the backup.

#include "statistics.h"

__global__ void centre(int rows, int columns, const float *mean, float *data) {
  int i = threadY(), j = threadX();
  if (i < rows && j < columns)
    data[i * columns + j] -= mean[j];
}

static void covariance(int rows, int columns, float *data, float *result) {
  DeviceArray mean(columns);
#pragma redundant
  columnMeans<<<linesFor(columns), Line>>>(rows, columns, data, mean);
#pragma redundant
  centre<<<tilesFor(rows, columns), Tile>>>(rows, columns, mean, data);
  dim3 grid = tilesFor(columns, columns);
#pragma redundant
  columnProducts<<<grid, Tile>>>(rows, columns, data, result);
}

int main(int argc, char **argv) {
  int columns = start(argc, argv, 512), rows = columns + 3;
  Floats data = randomFloats(rows * columns);

  DeviceArray result(columns * columns);
  covariance(rows, columns, DeviceArray(data), result);

  return verdict(matches("covariance", result.download(),
                         referenceCovariance(rows, columns, data)));
}
