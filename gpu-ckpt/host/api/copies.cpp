// The CUDA calls that copy and fill memory. They check their arguments as a
// GPU's runtime does, and return as early or as late as its manual allows in
// "API synchronization behavior".

#include "arrays.h"
#include "settings.h"
#include "streams.h"
#include "symbols.h"

#include <cstring>

using namespace ckpt::host;

namespace {

/// One end of a copy.
struct Side {
  char *start;
  size_t pitch, planePitch;

  Side(cudaArray_const_t array, cudaPitchedPtr pointer, cudaPos at)
      : pitch(array ? array->pitch : pointer.pitch),
        planePitch(pitch * (array ? array->rows() : pointer.ysize)) {
    start = (array ? array->data + at.x * array->elementSize()
                   : static_cast<char *>(pointer.ptr) + at.x) +
            at.y * pitch + at.z * planePitch;
  }

  char *row(size_t y, size_t z) const {
    return start + y * pitch + z * planePitch;
  }
  size_t span(cudaExtent bytes) const {
    return row(bytes.height - 1, bytes.depth - 1) - start + bytes.width;
  }
};

bool isUsable(const char *start, size_t size, bool mustBeDevice) {
  if (!findAllocation(start))
    return start && !mustBeDevice;
  return isMappedThroughout(start, size);
}

cudaMemoryType typeOf(const void *address) {
  std::optional<Allocation> block = findAllocation(address);
  return block ? block->type : cudaMemoryTypeUnregistered;
}

void copyRows(Side to, Side from, cudaExtent bytes) {
  for (size_t z = 0; z < bytes.depth; ++z)
    for (size_t y = 0; y < bytes.height; ++y)
      std::memmove(to.row(y, z), from.row(y, z), bytes.width);
}

/// If it \p stages, the source is read now.
cudaError_t makeCopy(const cudaMemcpy3DParms &copy, bool stages, Task &task) {
  Side to(copy.dstArray, copy.dstPtr, copy.dstPos);
  Side from(copy.srcArray, copy.srcPtr, copy.srcPos);
  cudaExtent bytes = copy.extent;
  if (cudaArray_t array = copy.dstArray ? copy.dstArray : copy.srcArray)
    bytes.width *= array->elementSize();
  task = {cudaGraphNodeTypeMemcpy, [] {}};
  if (bytes.width == 0 || bytes.height == 0 || bytes.depth == 0)
    return cudaSuccess;
  if (bytes.width > to.pitch || bytes.width > from.pitch)
    return cudaErrorInvalidPitchValue;
  bool both = copy.kind == cudaMemcpyDeviceToDevice;
  if (!isUsable(to.start, to.span(bytes),
                both || copy.kind == cudaMemcpyHostToDevice) ||
      !isUsable(from.start, from.span(bytes),
                both || copy.kind == cudaMemcpyDeviceToHost))
    return cudaErrorInvalidValue;
  std::shared_ptr<char[]> staged;
  if (stages) {
    staged.reset(new char[from.span(bytes)]);
    from.start = static_cast<char *>(
        std::memcpy(staged.get(), from.start, from.span(bytes)));
  }
  task.work = [to, from, bytes, staged] {
    DeviceAccess access(AnyDevice);
    copyRows(to, from, bytes);
  };
  return cudaSuccess;
}

enum Timing { Async, Sync };

cudaError_t submitCopy(const cudaMemcpy3DParms &copy, cudaStream_t stream,
                       Timing timing, CallName name) {
  auto submitAndWait = [&] {
    cudaMemoryType to =
        copy.dstArray ? cudaMemoryTypeDevice : typeOf(copy.dstPtr.ptr);
    cudaMemoryType from =
        copy.srcArray ? cudaMemoryTypeDevice : typeOf(copy.srcPtr.ptr);
    bool isLater = isStrict() && !markOf(stream).isCaptured();
    bool stages = isLater && from == cudaMemoryTypeUnregistered &&
                  to == cudaMemoryTypeDevice;
    bool waits = isLater && !stages &&
                 (to == cudaMemoryTypeUnregistered ||
                  from == cudaMemoryTypeUnregistered ||
                  (timing == Sync && (to != cudaMemoryTypeDevice ||
                                      from != cudaMemoryTypeDevice)));
    if (waits && timing == Async)
      trace("(the next call waits, for pageable memory)");
    Task task;
    cudaError_t error =
        stages && timing == Sync ? synchronize(stream) : cudaSuccess;
    error = error ? error : makeCopy(copy, stages, task);
    error = error ? error : submit(stream, task);
    if (!error && waits)
      waitFor({markOf(stream).ticket});
    return error || !waits ? error : stickyError();
  };
  return apiCall(submitAndWait, name);
}

cudaError_t copy2D(void *to, size_t toPitch, const void *from, size_t fromPitch,
                   size_t width, size_t height, cudaMemcpyKind kind,
                   cudaStream_t stream, Timing timing,
                   CallName name = __builtin_FUNCTION()) {
  cudaMemcpy3DParms copy = {};
  copy.dstPtr = {to, toPitch, width, height};
  copy.srcPtr = {const_cast<void *>(from), fromPitch, width, height};
  copy.extent = {width, height, 1};
  copy.kind = kind;
  return submitCopy(copy, stream, timing, name);
}

cudaError_t copy1D(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                   cudaStream_t stream, Timing timing,
                   CallName name = __builtin_FUNCTION()) {
  return copy2D(to, size, from, size, size, 1, kind, stream, timing, name);
}

template <class Copy>
cudaError_t withVariable(const void *symbol, size_t offset, size_t size,
                         Copy copy) {
  std::optional<Allocation> variable = findVariable(symbol);
  if (!variable)
    return report(cudaErrorInvalidSymbol);
  if (offset > variable->size || size > variable->size - offset)
    return report(cudaErrorInvalidValue);
  return copy(variable->start + offset);
}

cudaError_t fill2D(void *to, size_t pitch, int value, size_t width,
                   size_t height, cudaStream_t stream, Timing timing,
                   CallName name = __builtin_FUNCTION()) {
  auto submitAndWait = [&] {
    Task task;
    cudaError_t error =
        fillTask({to, pitch, unsigned(value), 1, width, height}, task);
    error = error ? error : submit(stream, task);
    if (!error && timing == Sync && typeOf(to) == cudaMemoryTypeHost)
      waitFor({markOf(stream).ticket});
    return error;
  };
  return apiCall(submitAndWait, name);
}

} // namespace

cudaError_t ckpt::host::copyTask(const cudaMemcpy3DParms &copy, Task &task) {
  return makeCopy(copy, /*stages=*/false, task);
}

cudaError_t ckpt::host::fillTask(const cudaMemsetParams &fill, Task &task) {
  size_t width = fill.width * fill.elementSize;
  auto *start = static_cast<char *>(fill.dst);
  if (width != 0 && fill.height != 0 &&
      ((fill.height > 1 && width > fill.pitch) ||
       !isUsable(start, (fill.height - 1) * fill.pitch + width, true)))
    return cudaErrorInvalidValue;
  task = {cudaGraphNodeTypeMemset, [=] {
            DeviceAccess access(AnyDevice);
            for (size_t y = 0; width != 0 && y < fill.height; ++y) {
              char *row = start + y * fill.pitch;
              std::memset(row, int(fill.value), width);
              for (size_t x = 0; fill.elementSize > 1 && x < width;
                   x += fill.elementSize)
                std::memcpy(row + x, &fill.value, fill.elementSize);
            }
          }};
  return cudaSuccess;
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy,
                              cudaStream_t stream) {
  return submitCopy(*copy, stream, Async, __func__);
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
  return submitCopy(*copy, nullptr, Sync, __func__);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from,
                              size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return copy2D(to, toPitch, from, fromPitch, width, height, kind, stream,
                Async);
}
cudaError_t cudaMemcpy2D(void *to, size_t toPitch, const void *from,
                         size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return copy2D(to, toPitch, from, fromPitch, width, height, kind, nullptr,
                Sync);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return copy1D(to, from, size, kind, stream, Async);
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t size,
                       cudaMemcpyKind kind) {
  return copy1D(to, from, size, kind, nullptr, Sync);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int, const void *from, int,
                                size_t size, cudaStream_t stream) {
  return copy1D(to, from, size, cudaMemcpyDeviceToDevice, stream, Async);
}
cudaError_t cudaMemcpyPeer(void *to, int, const void *from, int, size_t size) {
  return copy1D(to, from, size, cudaMemcpyDeviceToDevice, nullptr, Sync);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t byte, size_t row,
                                     const void *from, size_t pitch,
                                     size_t width, size_t height,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy2D(to->at(byte, row, 0), to->pitch, from, pitch, width, height,
                kind, stream, Async);
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t byte, size_t row,
                                const void *from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return copy2D(to->at(byte, row, 0), to->pitch, from, pitch, width, height,
                kind, nullptr, Sync);
}
cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch,
                                  cudaArray_const_t from, size_t byte,
                                  size_t row, size_t width, size_t height,
                                  cudaMemcpyKind kind) {
  return copy2D(to, pitch, from->at(byte, row, 0), from->pitch, width, height,
                kind, nullptr, Sync);
}
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t byte, size_t row,
                              const void *from, size_t size,
                              cudaMemcpyKind kind) {
  return copy1D(to->at(byte, row, 0), from, size, kind, nullptr, Sync);
}
cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t byte,
                                size_t row, size_t size, cudaMemcpyKind kind) {
  return copy1D(to, from->at(byte, row, 0), size, kind, nullptr, Sync);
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
  return withVariable(symbol, offset, size, [&](void *to) {
    return cudaMemcpy(to, from, size, kind);
  });
}
cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size,
                                 size_t offset, cudaMemcpyKind kind) {
  return withVariable(symbol, offset, size, [&](void *from) {
    return cudaMemcpy(to, from, size, kind);
  });
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width,
                              size_t height, cudaStream_t stream) {
  return fill2D(to, pitch, value, width, height, stream, Async);
}
cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width,
                         size_t height) {
  return fill2D(to, pitch, value, width, height, nullptr, Sync);
}
cudaError_t cudaMemsetAsync(void *to, int value, size_t size,
                            cudaStream_t stream) {
  return fill2D(to, size, value, size, 1, stream, Async);
}
cudaError_t cudaMemset(void *to, int value, size_t size) {
  return fill2D(to, size, value, size, 1, nullptr, Sync);
}

cudaError_t cudaMemPrefetchAsync(const void *, size_t, cudaMemLocation,
                                 unsigned, cudaStream_t) {
  return nothingToDo();
}
cudaError_t cudaMemAdvise(const void *, size_t, cudaMemoryAdvise,
                          cudaMemLocation) {
  return nothingToDo();
}
