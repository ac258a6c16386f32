// The CUDA calls for arrays, and for texture and surface objects.

#include "arrays.h"
#include "streams.h"

using namespace ckpt::host;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

static bool isSupported(const cudaChannelFormatDesc &format) {
  return format.f <= cudaChannelFormatKindFloat &&
         (format.x == 8 || format.x == 16 || format.x == 32);
}

cudaError_t cudaMalloc3DArray(cudaArray_t *result,
                              const cudaChannelFormatDesc *format,
                              cudaExtent extent, unsigned flags) {
  if (!result || !format || !isSupported(*format))
    return report(cudaErrorInvalidChannelDescriptor);
  cudaArray array = {nullptr, *format, extent, 0, flags};
  array.pitch = extent.width * array.elementSize();
  cudaError_t error = cudaMalloc(reinterpret_cast<void **>(&array.data),
                                 array.pitch * array.rows() * array.planes());
  *result = error ? nullptr : new cudaArray(array);
  return error;
}

cudaError_t cudaMallocArray(cudaArray_t *result,
                            const cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(result, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  std::unique_ptr<cudaArray> owner(array);
  return cudaFree(array ? array->data : nullptr);
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format,
                               cudaArray_const_t array) {
  return answer(format, array->format);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent,
                             unsigned *flags, cudaArray_t array) {
  giveIfAsked(format, array->format);
  giveIfAsked(extent, array->extent);
  giveIfAsked(flags, array->flags);
  return nothingToDo();
}

static cudaError_t createView(unsigned long long *handle,
                              const cudaResourceDesc &resource,
                              const cudaTextureDesc &reading) {
  cudaArray memory = {};
  if (const auto &linear = resource.res.linear;
      resource.resType == cudaResourceTypeLinear) {
    memory = {static_cast<char *>(linear.devPtr), linear.desc, {}, 0, 0};
    memory.extent.width = isSupported(linear.desc)
                              ? linear.sizeInBytes / memory.elementSize()
                              : 0;
  } else if (const auto &rows = resource.res.pitch2D;
             resource.resType == cudaResourceTypePitch2D) {
    memory = {static_cast<char *>(rows.devPtr),
              rows.desc,
              {rows.width, rows.height, 0},
              rows.pitchInBytes,
              0};
  } else if (resource.resType == cudaResourceTypeArray) {
    memory = *resource.res.array.array;
  }
  if (!isSupported(memory.format) || reading.sRGB)
    return report(cudaErrorNotSupported);
  return answer(handle, reinterpret_cast<uintptr_t>(new View{memory, reading}));
}

/// Work that was submitted earlier may still use the view.
static cudaError_t destroyView(unsigned long long handle) {
  waitForDevice();
  delete reinterpret_cast<View *>(handle);
  return nothingToDo();
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const cudaResourceDesc *resource,
                                    const cudaTextureDesc *reading,
                                    const cudaResourceViewDesc *view) {
  return view ? report(cudaErrorNotSupported)
              : createView(texture, *resource, *reading);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                    const cudaResourceDesc *resource) {
  return createView(surface, *resource, {});
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return destroyView(texture);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return destroyView(surface);
}
