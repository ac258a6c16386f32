# What the top of the project provides, for a build of this directory alone.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(ckpt_warnings INTERFACE)
target_compile_options(ckpt_warnings INTERFACE -Wall -Wextra)

find_package(CUDAToolkit 13.0 REQUIRED)
set(CKPT_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
set(CKPT_CUDA_LIBRARIES ${CUDAToolkit_LIBRARY_DIR})
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH CKPT_CUDA_ROOT)
