// CUDA arrays, and the views of memory that textures and surfaces have.
#ifndef CKPT_GPU_HOST_ARRAYS_H
#define CKPT_GPU_HOST_ARRAYS_H

#include <cuda_runtime_api.h>

/// Here an array is rows of elements in device memory. Layers and the faces of
/// a cube count as depth.
struct cudaArray {
  char *data;
  cudaChannelFormatDesc format;
  /// In elements. A dimension that the array lacks is zero.
  cudaExtent extent;
  size_t pitch;
  unsigned flags;

  size_t elementSize() const {
    return (format.x + format.y + format.z + format.w) / 8;
  }
  size_t rows() const { return extent.height ? extent.height : 1; }
  size_t planes() const { return extent.depth ? extent.depth : 1; }
  char *at(size_t byte, size_t row, size_t plane) const {
    return data + (plane * rows() + row) * pitch + byte;
  }
};

namespace ckpt::host {

/// A texture or surface object is the address of one of these.
struct View {
  cudaArray memory;
  cudaTextureDesc reading;
};

} // namespace ckpt::host

#endif
