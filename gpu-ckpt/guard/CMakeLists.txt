# libckpt_gpu and libckpt_gpu_host share every source. Only kernels.cu is
# compiled twice: by nvcc, and by ckpt-c++ for the host executor.

set(CKPT_GPU_ARCHITECTURES 80 90 CACHE STRING
  "GPUs to compile libckpt_gpu for; the first also gives its PTX")
cmake_path(SET include NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../include)

add_library(ckpt_gpu_objects OBJECT
  allocations.cpp
  arguments.cpp
  blocking.cpp
  counters.cpp
  diverted.cpp
  error.cpp
  extents.cpp
  footprint.cpp
  formula.cpp
  graph.cpp
  kit.cpp
  launch.cpp
  layout.cpp
  linear.cpp
  outputs.cpp
  registry.cpp
  replicas.cpp
  reporting.cpp
  resources.cpp
  schedule.cpp
  shared.cpp
  spans.cpp)
# See shared.h.
set_target_properties(ckpt_gpu_objects PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_precompile_headers(ckpt_gpu_objects PRIVATE
  <algorithm> <cuda_runtime_api.h> <functional> <map> <memory> <mutex> <string>)
target_include_directories(ckpt_gpu_objects PRIVATE ${include})
target_include_directories(ckpt_gpu_objects SYSTEM PRIVATE ${CKPT_CUDA_ROOT}/include)
target_link_libraries(ckpt_gpu_objects PRIVATE ckpt_warnings)

set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu)
set(kernel_inputs ${kernels} error.h kernels.h layout.h packing.cuh spans.h tiles.cuh
  ${include}/ckpt/gpu.hpp)

list(GET CKPT_GPU_ARCHITECTURES 0 oldest)
set(targets -gencode=arch=compute_${oldest},code=compute_${oldest})
foreach(architecture ${CKPT_GPU_ARCHITECTURES})
  list(APPEND targets -gencode=arch=compute_${oldest},code=sm_${architecture})
endforeach()
add_custom_command(OUTPUT kernels.cuda.o
  COMMAND ${CKPT_NVCC} -std=c++17 -O3 ${targets} -I${include}
    -Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra -Xptxas=-warn-spills,-warn-lmem-usage
    $<$<BOOL:${CKPT_WERROR}>:-Werror=all-warnings> -c ${kernels} -o kernels.cuda.o
  DEPENDS ${kernel_inputs} COMMAND_EXPAND_LISTS VERBATIM)

add_library(ckpt_gpu STATIC $<TARGET_OBJECTS:ckpt_gpu_objects> kernels.cuda.o)
target_include_directories(ckpt_gpu INTERFACE ${include})
add_library(ckpt_gpu_shared SHARED $<TARGET_OBJECTS:ckpt_gpu_objects> kernels.cuda.o)
# Else both would make the object file, at the same time.
add_dependencies(ckpt_gpu_shared ckpt_gpu)
set_target_properties(ckpt_gpu_shared PROPERTIES OUTPUT_NAME ckpt_gpu SOVERSION 1
  INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(ckpt_gpu_shared PRIVATE ${CKPT_CUDA_LIBRARIES}/libcudart.so)
# CUDA's threads call into it, so dlclose must leave it loaded.
target_link_options(ckpt_gpu_shared PRIVATE LINKER:-z,nodelete)

install(TARGETS ckpt_gpu ckpt_gpu_shared DESTINATION lib)
install(DIRECTORY ${include}/ckpt DESTINATION include)

if(TARGET ckpt_cuda_host)
  add_custom_command(OUTPUT kernels.host.o
    COMMAND ${CKPT_CXX} --ckpt-gpu=host --ckpt-regions-where-used -O2 -fPIC
      -fvisibility=hidden -Wno-pass-failed -Wall -Wextra
      $<$<BOOL:${CKPT_WERROR}>:-Werror> -c ${kernels} -o kernels.host.o
    DEPENDS ${kernel_inputs} ${CKPT_TOOLCHAIN} ckpt_cuda_host ckpt_gpu
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(ckpt_gpu_host STATIC $<TARGET_OBJECTS:ckpt_gpu_objects> kernels.host.o)
  install(TARGETS ckpt_gpu_host DESTINATION lib)
endif()
