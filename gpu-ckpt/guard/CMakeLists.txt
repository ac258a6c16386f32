# libckpt_gpu and libckpt_gpu_host share every source. Only the .cu files are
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
  log/fit.cpp
  log/logged.cpp
  outputs.cpp
  registry.cpp
  replicas.cpp
  reporting.cpp
  resources.cpp
  sampling.cpp
  schedule.cpp
  scheme.cpp
  shared.cpp
  spans.cpp
  suspects.cpp)
# See shared.h.
set_target_properties(ckpt_gpu_objects PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_precompile_headers(ckpt_gpu_objects PRIVATE
  <algorithm> <cuda_runtime_api.h> <functional> <map> <memory> <mutex> <string>)
target_include_directories(ckpt_gpu_objects PRIVATE ${include})
target_include_directories(ckpt_gpu_objects SYSTEM PRIVATE ${CKPT_CUDA_ROOT}/include)
target_link_libraries(ckpt_gpu_objects PRIVATE ckpt_warnings)

set(kernels kernels.cu log/voting.cu)
set(kernel_inputs error.h kernels.h launching.cuh layout.h log/abi.h log/voting.h packing.cuh
  spans.h tiles.cuh ${include}/ckpt/gpu.hpp)

# Compiles each of those files with the command that follows, and lists the
# objects in BACK_END_kernels.
function(ckpt_compile_kernels back_end)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;DEPENDS")
  foreach(source ${kernels})
    cmake_path(GET source STEM stem)
    add_custom_command(OUTPUT ${stem}.${back_end}.o
      COMMAND ${arg_COMMAND} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${stem}.${back_end}.o
      DEPENDS ${source} ${kernel_inputs} ${arg_DEPENDS} COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${stem}.${back_end}.o)
  endforeach()
  set(${back_end}_kernels ${objects} PARENT_SCOPE)
endfunction()

list(GET CKPT_GPU_ARCHITECTURES 0 oldest)
set(targets -gencode=arch=compute_${oldest},code=compute_${oldest})
foreach(architecture ${CKPT_GPU_ARCHITECTURES})
  list(APPEND targets -gencode=arch=compute_${oldest},code=sm_${architecture})
endforeach()
ckpt_compile_kernels(cuda
  COMMAND ${CKPT_NVCC} -std=c++17 -O3 ${targets} -I${include}
    -Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra -Xptxas=-warn-spills,-warn-lmem-usage
    $<$<BOOL:${CKPT_WERROR}>:-Werror=all-warnings>)

add_library(ckpt_gpu STATIC $<TARGET_OBJECTS:ckpt_gpu_objects> ${cuda_kernels})
target_include_directories(ckpt_gpu INTERFACE ${include})
add_library(ckpt_gpu_shared SHARED $<TARGET_OBJECTS:ckpt_gpu_objects> ${cuda_kernels})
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
  ckpt_add_device_bitcode(log log/device.cpp log/abi.h)
  add_dependencies(ckpt_gpu ckpt_log_device)

  ckpt_compile_kernels(host
    COMMAND ${CKPT_CXX} --ckpt-gpu=host --ckpt-regions-where-used -O2 -fPIC
      -fvisibility=hidden -Wno-pass-failed -Wall -Wextra
      $<$<BOOL:${CKPT_WERROR}>:-Werror>
    DEPENDS ${CKPT_TOOLCHAIN} ckpt_cuda_host ckpt_gpu)
  add_library(ckpt_gpu_host STATIC $<TARGET_OBJECTS:ckpt_gpu_objects> ${host_kernels})
  install(TARGETS ckpt_gpu_host DESTINATION lib)
endif()
