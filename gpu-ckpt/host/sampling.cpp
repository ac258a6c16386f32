// Reads textures and finds the elements of surfaces, as the appendix "Texture
// Fetching" of CUDA's programming guide describes.

#include "abi.h"
#include "arrays.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace ckpt::host {
namespace {

/// The bits of four channels, each an integer or a float.
using Texel = std::array<uint32_t, 4>;
using Index = std::array<int64_t, 3>;

float asFloat(uint32_t bits) { return __builtin_bit_cast(float, bits); }
uint32_t asBits(float value) { return __builtin_bit_cast(uint32_t, value); }

float widenHalf(uint32_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float size = exponent == 31 ? (fraction ? NAN : INFINITY)
               : exponent ? std::ldexp(float(fraction + 1024), exponent - 25)
                          : std::ldexp(float(fraction), -24);
  return bits >> 15 ? -size : size;
}

Texel texelAt(const View &view, Index at) {
  const cudaChannelFormatDesc &format = view.memory.format;
  size_t size = view.memory.elementSize(), bytes = format.x / 8;
  const char *data = view.memory.at(at[0] * size, at[1], at[2]);
  bool isSigned = format.f == cudaChannelFormatKindSigned;
  Texel texel = {};
  for (size_t i = 0; i < size / bytes; ++i) {
    uint32_t &channel = texel[i];
    std::memcpy(&channel, data + i * bytes, bytes);
    if (int spare = 32 - format.x; isSigned)
      channel = int32_t(channel << spare) >> spare;
    if (format.f == cudaChannelFormatKindFloat)
      channel = bytes == 2 ? asBits(widenHalf(channel)) : channel;
    else if (view.reading.readMode == cudaReadModeNormalizedFloat)
      channel = asBits(std::max(float(int32_t(channel)) /
                                    float((1LL << (format.x - isSigned)) - 1),
                                -1.0F));
  }
  return texel;
}

Index sizesOf(const cudaArray &memory) {
  return {int64_t(memory.extent.width), int64_t(memory.rows()),
          int64_t(memory.planes())};
}

/// Applies the address modes to the first \p axes of \p at.
Texel addressed(const View &view, Index at, int axes, bool isNormalized) {
  Index sizes = sizesOf(view.memory);
  for (int axis = 0; axis < axes; ++axis) {
    int64_t &i = at[axis], size = sizes[axis];
    cudaTextureAddressMode mode = view.reading.addressMode[axis];
    if (mode == cudaAddressModeBorder && (i < 0 || i >= size)) {
      Texel border;
      std::memcpy(border.data(), view.reading.borderColor, sizeof border);
      return border;
    }
    if (isNormalized && mode != cudaAddressModeClamp) {
      int64_t period = mode == cudaAddressModeMirror ? 2 * size : size;
      i = (i % period + period) % period;
      i = i < size ? i : period - 1 - i;
    }
    i = std::clamp<int64_t>(i, 0, size - 1);
  }
  return texelAt(view, at);
}

Texel sample(const View &view, std::array<float, 3> at, int axes, int64_t layer,
             bool isNormalized) {
  Index sizes = sizesOf(view.memory);
  Index first = {0, 0, std::clamp<int64_t>(layer, 0, sizes[2] - 1)};
  bool filters = view.reading.filterMode == cudaFilterModeLinear;
  std::array<float, 3> weight = {};
  for (int axis = 0; axis < axes; ++axis) {
    constexpr float Far = 1e9F, Steps = 256;
    float x = at[axis] * float(isNormalized ? sizes[axis] : 1);
    x = std::fmin(std::fmax(filters ? x - 0.5F : x, -Far), Far);
    first[axis] = int64_t(std::floor(x));
    // A weight has eight bits.
    weight[axis] = std::round((x - std::floor(x)) * Steps) / Steps;
  }
  if (!filters)
    return addressed(view, first, axes, isNormalized);

  std::array<float, 4> sum = {};
  for (int corner = 0; corner < 1 << axes; ++corner) {
    Index index = first;
    float share = 1;
    for (int axis = 0; axis < axes; ++axis) {
      index[axis] += corner >> axis & 1;
      share *= corner >> axis & 1 ? weight[axis] : 1 - weight[axis];
    }
    Texel texel = addressed(view, index, axes, isNormalized);
    for (size_t i = 0; share != 0 && i < sum.size(); ++i)
      sum[i] += share * asFloat(texel[i]);
  }
  return __builtin_bit_cast(Texel, sum);
}

/// The largest coordinate chooses the face.
Texel sampleCube(View view, float x, float y, float z) {
  float most = std::max({std::fabs(x), std::fabs(y), std::fabs(z)});
  int face = most == std::fabs(z)   ? 4 + (z < 0)
             : most == std::fabs(y) ? 2 + (y < 0)
                                    : x < 0;
  const float s[] = {-z, z, x, x, x, -x}, t[] = {-y, -y, z, -z, -y, -y};
  view.reading.addressMode[0] = view.reading.addressMode[1] =
      cudaAddressModeClamp;
  return sample(view, {(s[face] / most + 1) / 2, (t[face] / most + 1) / 2}, 2,
                face, true);
}

bool isLayered(Geometry geometry) {
  return geometry == Geometry::Lines || geometry == Geometry::Planes;
}

int axesOf(Geometry geometry) {
  constexpr int Axes[] = {1, 2, 3, 1, 2, 2};
  return Axes[int(geometry)];
}

/// Puts a layer, which PTX gives first, in the place of depth.
Index indexOf(Geometry geometry, const int32_t *at) {
  return isLayered(geometry) ? Index{at[1], at[2], at[0]}
                             : Index{at[0], at[1], at[2]};
}

bool isInside(Index at, Index sizes) {
  return std::equal(at.begin(), at.end(), sizes.begin(),
                    [](int64_t i, int64_t size) { return i >= 0 && i < size; });
}

} // namespace
} // namespace ckpt::host

using namespace ckpt::host;

void __ckpt_host_fetch(uint64_t texture, Geometry geometry, bool areIntegers,
                       const uint32_t *coordinates, uint32_t *texel) {
  const View &view = *reinterpret_cast<const View *>(texture);
  Index at = indexOf(geometry, reinterpret_cast<const int32_t *>(coordinates));
  std::array<float, 3> point = {asFloat(at[0]), asFloat(at[1]), asFloat(at[2])};
  Texel found = {};
  if (geometry == Geometry::Cube)
    found = sampleCube(view, point[0], point[1], point[2]);
  else if (!areIntegers)
    found =
        sample(view, point, axesOf(geometry), isLayered(geometry) ? at[2] : 0,
               view.reading.normalizedCoords);
  else if (isInside(at, sizesOf(view.memory)))
    found = texelAt(view, at);
  std::copy(found.begin(), found.end(), texel);
}

void *__ckpt_host_locate(uint64_t surface, Geometry geometry, Boundary boundary,
                         uint32_t bytes, const int32_t *coordinates) {
  const cudaArray &memory = reinterpret_cast<const View *>(surface)->memory;
  Index at = indexOf(geometry, coordinates), sizes = sizesOf(memory);
  sizes[0] = sizes[0] * int64_t(memory.elementSize()) - bytes + 1;
  if (!isInside(at, sizes) && boundary != Boundary::Clamp) {
    if (boundary != Boundary::Zero)
      __ckpt_host_abort(cudaErrorIllegalAddress);
    thread_local Texel nowhere;
    return &(nowhere = {});
  }
  for (size_t axis = 0; axis < at.size(); ++axis)
    at[axis] = std::clamp<int64_t>(at[axis], 0, sizes[axis] - 1);
  return memory.at(at[0], at[1], at[2]);
}
