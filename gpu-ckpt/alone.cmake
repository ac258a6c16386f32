# What the top of the project provides, for a build of this directory alone.

include(defaults.cmake)

find_package(CUDAToolkit 13.0 REQUIRED)
set(CKPT_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
set(CKPT_CUDA_LIBRARIES ${CUDAToolkit_LIBRARY_DIR})
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH CKPT_CUDA_ROOT)
