// The CUDA calls that copy and fill memory. They check their arguments as a
// GPU's runtime does, though here any address would work.

#include "streams.h"
#include "symbols.h"

#include <cstring>

using namespace ckpt::host;

static bool isUsable(const void *address, size_t size, bool mustBeDevice) {
  std::optional<Allocation> block = findAllocation(address);
  return block ? block->holds(address, size) : address && !mustBeDevice;
}

/// The bytes from the start of the first row to the end of the last.
static size_t extent(size_t pitch, size_t width, size_t height) {
  return (height - 1) * pitch + width;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from,
                              size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return apiCall([&] {
    if (width == 0 || height == 0)
      return cudaSuccess;
    if (width > toPitch || width > fromPitch)
      return cudaErrorInvalidPitchValue;
    bool both = kind == cudaMemcpyDeviceToDevice;
    if (!isUsable(to, extent(toPitch, width, height),
                  both || kind == cudaMemcpyHostToDevice) ||
        !isUsable(from, extent(fromPitch, width, height),
                  both || kind == cudaMemcpyDeviceToHost))
      return cudaErrorInvalidValue;
    return submit(stream, [=] {
      for (size_t row = 0; row < height; ++row)
        std::memmove(static_cast<char *>(to) + row * toPitch,
                     static_cast<const char *>(from) + row * fromPitch, width);
    });
  });
}

cudaError_t cudaMemcpy2D(void *to, size_t toPitch, const void *from,
                         size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, toPitch, from, fromPitch, width, height, kind,
                           nullptr);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size,
                       cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, size, kind, nullptr);
}

template <class Copy>
static cudaError_t withVariable(const void *symbol, size_t offset, size_t size,
                                Copy copy) {
  std::optional<Allocation> variable = findVariable(symbol);
  if (!variable)
    return report(cudaErrorInvalidSymbol);
  if (offset > variable->size || size > variable->size - offset)
    return report(cudaErrorInvalidValue);
  return copy(variable->start + offset);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from,
                                    size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return withVariable(symbol, offset, size, [&](void *to) {
    return cudaMemcpyAsync(to, from, size, kind, stream);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size,
                                      size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return withVariable(symbol, offset, size, [&](void *from) {
    return cudaMemcpyAsync(to, from, size, kind, stream);
  });
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from,
                               size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size,
                                 size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, nullptr);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width,
                              size_t height, cudaStream_t stream) {
  return apiCall([&] {
    if (width == 0 || height == 0)
      return cudaSuccess;
    if (width > pitch ||
        !isUsable(to, extent(pitch, width, height), /*mustBeDevice=*/true))
      return cudaErrorInvalidValue;
    return submit(stream, [=] {
      for (size_t row = 0; row < height; ++row)
        std::memset(static_cast<char *>(to) + row * pitch, value, width);
    });
  });
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width,
                         size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, nullptr);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size,
                            cudaStream_t stream) {
  return cudaMemset2DAsync(to, size, value, size, 1, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t size) {
  return cudaMemsetAsync(to, value, size, nullptr);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *, size_t, cudaMemLocation,
                                 unsigned, cudaStream_t) {
  return nothingToDo();
}
#endif
