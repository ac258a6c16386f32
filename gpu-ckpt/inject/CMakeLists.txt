# Under --ckpt-inject, libckpt_inject and libckpt_inject_host replace the
# guard's libraries. They add the runtime of fault injection, and in them the
# guard's own kernels are injectable too.

add_library(ckpt_inject_objects OBJECT channel.cpp count.cpp launch.cpp timing.cpp)
target_include_directories(ckpt_inject_objects PRIVATE ../include)
target_include_directories(ckpt_inject_objects SYSTEM PRIVATE ${CKPT_CUDA_ROOT}/include)
target_link_libraries(ckpt_inject_objects PRIVATE ckpt_warnings)
# Each shared library has its own CUDA runtime, and so needs its own copy of this.
set_target_properties(ckpt_inject_objects PROPERTIES CXX_VISIBILITY_PRESET hidden)

set(warnings -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror>)
set(bitcode ${PROJECT_BINARY_DIR}/lib/ckpt/inject-device.bc)
ckpt_add_device_bitcode(inject device/faults.cpp abi.h)

cmake_path(SET guard NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../guard)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${guard}/*.cu)
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${guard}/*.h ${guard}/*.cuh)

function(ckpt_inject_library name)
  foreach(source ${kernel_sources})
    cmake_path(GET source STEM stem)
    add_custom_command(OUTPUT ${stem}.${name}.o
      COMMAND ${CKPT_CXX} --ckpt-inject --ckpt-log=none --ckpt-regions-where-used ${ARGN} -O2 -fPIC
        -fvisibility=hidden ${warnings}
        -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -c ${source} -o ${stem}.${name}.o
      DEPENDS ${source} ${kernel_headers} ../include/ckpt/gpu.hpp ${bitcode}
        ${CKPT_TOOLCHAIN} ckpt_cuda_host ckpt_inject_device
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${stem}.${name}.o)
  endforeach()
  add_library(${name} STATIC
    $<TARGET_OBJECTS:ckpt_inject_objects> $<TARGET_OBJECTS:ckpt_gpu_objects> ${objects})
  install(TARGETS ${name} DESTINATION lib)
endfunction()

ckpt_inject_library(ckpt_inject_host --ckpt-gpu=host)
list(TRANSFORM CKPT_GPU_ARCHITECTURES PREPEND --cuda-gpu-arch=sm_ OUTPUT_VARIABLE gpus)
ckpt_inject_library(ckpt_inject ${gpus})
