# Configured on its own, this builds just libckpt_gpu, with only CMake and nvcc.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.20)
  project(ckpt_gpu LANGUAGES CXX)
  include(alone.cmake)
  add_subdirectory(guard)
  return()
endif()

ckpt_link_headers(include/ckpt)
if(NOT CKPT_HAS_CUDA)
  add_subdirectory(guard)
  return()
endif()

# Compiles `source` to lib/ckpt/NAME-device.bc, which the plugin links into device
# code. The further arguments are its headers.
function(ckpt_add_device_bitcode name source)
  set(bitcode ${PROJECT_BINARY_DIR}/lib/ckpt/${name}-device.bc)
  set(flags --target=nvptx64-nvidia-cuda -march=sm_80 --cuda-feature=+ptx70 -ffreestanding
    -nostdlibinc -fno-exceptions)
  add_custom_command(OUTPUT ${bitcode}
    COMMAND ${CKPT_CLANGXX} -std=c++17 -Os ${flags} -Wall -Wextra
      $<$<BOOL:${CKPT_WERROR}>:-Werror>
      -S -Xclang -emit-llvm-bc ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${bitcode}
    DEPENDS ${source} ${ARGN} COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(ckpt_${name}_device DEPENDS ${bitcode})
  install(FILES ${bitcode} DESTINATION lib/ckpt)

  ckpt_lint_only(ckpt_${name}_device_lint ${source})
  # Only Clang knows these flags, and only the linter uses them.
  target_compile_options(ckpt_${name}_device_lint PRIVATE ${flags})
endfunction()

add_subdirectory(host)
add_subdirectory(guard)
add_subdirectory(host/census)
add_subdirectory(inject)
