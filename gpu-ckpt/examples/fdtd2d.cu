// Maxwell's equations on a plane, by finite differences in time. Each kernel
// updates one field in place and reads neighbours only in the other fields.

#include "support.h"

constexpr int Steps = 20;
constexpr float ElectricGain = 0.5f, MagneticGain = 0.7f;

/// The first row is driven by the source.
__global__ void updateEy(int rows, int columns, float source, const float *hz,
                         float *ey) {
  int i = threadY(), j = threadX();
  if (i >= rows || j >= columns)
    return;
  int at = i * columns + j;
  ey[at] = i ? ey[at] - ElectricGain * (hz[at] - hz[at - columns]) : source;
}

__global__ void updateEx(int rows, int columns, const float *hz, float *ex) {
  int i = threadY(), j = threadX();
  if (i >= rows || j == 0 || j >= columns)
    return;
  int at = i * columns + j;
  ex[at] -= ElectricGain * (hz[at] - hz[at - 1]);
}

__global__ void updateHz(int rows, int columns, const float *ex,
                         const float *ey, float *hz) {
  int i = threadY(), j = threadX();
  if (i >= rows - 1 || j >= columns - 1)
    return;
  int at = i * columns + j;
  hz[at] -= MagneticGain * (ex[at + 1] - ex[at] + ey[at + columns] - ey[at]);
}

static void simulate(int rows, int columns, const Floats &sources, float *ex,
                     float *ey, float *hz) {
  dim3 grid = tilesFor(rows, columns);
  for (float source : sources) {
#pragma redundant in hz out ey
    updateEy<<<grid, Tile>>>(rows, columns, source, hz, ey);
#pragma redundant in hz out ex
    updateEx<<<grid, Tile>>>(rows, columns, hz, ex);
#pragma redundant in ex, ey out hz
    updateHz<<<grid, Tile>>>(rows, columns, ex, ey, hz);
  }
}

static void referenceStep(int rows, int columns, float source, Doubles &ex,
                          Doubles &ey, Doubles &hz) {
  auto at = [&](int i, int j) { return i * columns + j; };
  for (int j = 0; j < columns; j++)
    ey[j] = source;
  for (int i = 1; i < rows; i++)
    for (int j = 0; j < columns; j++)
      ey[at(i, j)] -= ElectricGain * (hz[at(i, j)] - hz[at(i - 1, j)]);
  for (int i = 0; i < rows; i++)
    for (int j = 1; j < columns; j++)
      ex[at(i, j)] -= ElectricGain * (hz[at(i, j)] - hz[at(i, j - 1)]);
  for (int i = 0; i + 1 < rows; i++)
    for (int j = 0; j + 1 < columns; j++)
      hz[at(i, j)] -= MagneticGain * (ex[at(i, j + 1)] - ex[at(i, j)] +
                                      ey[at(i + 1, j)] - ey[at(i, j)]);
}

int main(int argc, char **argv) {
  int columns = start(argc, argv, 1024), rows = columns + 3;
  Floats sources = randomFloats(Steps), initial = randomFloats(rows * columns);

  DeviceArray ex(initial.size()), ey(initial.size()), hz(initial);
  simulate(rows, columns, sources, ex, ey, hz);

  Doubles expectedEx(initial.size()), expectedEy(initial.size());
  Doubles expectedHz(initial.begin(), initial.end());
  for (float source : sources)
    referenceStep(rows, columns, source, expectedEx, expectedEy, expectedHz);
  return verdict(matches("ex", ex.download(), expectedEx) &&
                 matches("ey", ey.download(), expectedEy) &&
                 matches("hz", hz.download(), expectedHz));
}
