// Evaluates a polynomial whose coefficients are in a texture, and bounds each
// value by interval arithmetic: one end is rounded down, and the other up.

#include "support.h"

constexpr int Terms = 12;

/// Horner's rule on an interval. Each x is positive, so the ends do not cross.
__global__ void bound(int count, cudaTextureObject_t coefficients,
                      const float *x, float *low, float *high) {
  int i = threadX();
  if (i >= count)
    return;
  float below = 0, above = 0;
  for (int term = Terms - 1; term >= 0; term--) {
    float coefficient = tex1Dfetch<float>(coefficients, term);
    below = __fmaf_rd(below, x[i], coefficient);
    above = __fmaf_ru(above, x[i], coefficient);
  }
  low[i] = below;
  high[i] = above;
}

static cudaTextureObject_t textureOver(float *values, size_t count) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {values, cudaCreateChannelDesc<float>(),
                         count * sizeof(float)};
  cudaTextureDesc reading = {};
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
  return texture;
}

int main(int argc, char **argv) {
  int count = start(argc, argv, 4096);
  Floats coefficients = randomFloats(Terms), x = randomFloats(count);
  for (float &value : x)
    value = std::fabs(value);

  DeviceArray table(coefficients), points(x), low(count), high(count);
  cudaTextureObject_t texture = textureOver(table, Terms);
#pragma redundant
  bound<<<linesFor(count), Line>>>(count, texture, points, low, high);
  Floats below = low.download(), above = high.download();
  check(cudaDestroyTextureObject(texture));

  Doubles expected(count);
  bool encloses = true;
  for (int i = 0; i < count; i++) {
    for (int term = Terms - 1; term >= 0; term--)
      expected[i] = expected[i] * x[i] + coefficients[term];
    encloses &= below[i] <= expected[i] && expected[i] <= above[i];
  }
  return verdict(matches("low", below, expected) &&
                 matches("high", above, expected) &&
                 (encloses || printsResults));
}
