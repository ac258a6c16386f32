add_library(ckpt_driver OBJECT driver/closed.cpp driver/command.cpp driver/device_link.cpp
  driver/gpu.cpp driver/job.cpp driver/lto.cpp driver/response_files.cpp driver/unknown_calls.cpp)
set(cuda_libraries "")
if(CKPT_HAS_CUDA)
  set(cuda_libraries ${CKPT_CUDA_LIBRARIES})
endif()
list(JOIN CKPT_FRONT_END_FLAGS , front_end_flags)
target_compile_definitions(ckpt_driver PUBLIC CKPT_CUDA_ROOT="${CKPT_CUDA_ROOT}" CKPT_NVCC="${CKPT_NVCC}"
  CKPT_CUDA_LIBRARIES="${cuda_libraries}" CKPT_WHY_NO_CUDA="${CKPT_WHY_NO_CUDA}"
  CKPT_FRONT_END_FLAGS="${front_end_flags}"
  CKPT_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}" CKPT_LLVM_MAJOR="${LLVM_VERSION_MAJOR}")
target_link_libraries(ckpt_driver PRIVATE ckpt_warnings)

function(ckpt_add_driver target name clang)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${target} PRIVATE
    CKPT_DRIVER="${name}" CKPT_CLANG="${clang}" CKPT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE ckpt_driver ckpt_warnings)
  install(TARGETS ${target} DESTINATION bin)
endfunction()

ckpt_add_driver(ckpt-cc ckpt-cc ${CKPT_CLANG} driver/main.cpp)
ckpt_add_driver(ckpt-cxx ckpt-c++ ${CKPT_CLANGXX} driver/main.cpp)
if(CKPT_HAS_CUDA)
  ckpt_add_driver(ckpt-nvcc ckpt-nvcc ${CKPT_CLANG} driver/nvcc/main.cpp driver/nvcc/options.cpp)
  string(REGEX REPLACE "([0-9]+)[.]([0-9]+)[.]([0-9]+)"
    "-D__CUDACC_VER_MAJOR__=\\1,-D__CUDACC_VER_MINOR__=\\2,-D__CUDACC_VER_BUILD__=\\3"
    macros "${CKPT_NVCC_VERSION}")
  target_compile_definitions(ckpt-nvcc PRIVATE CKPT_NVCC_MACROS="${macros}")
endif()

add_subdirectory(ckpt)
