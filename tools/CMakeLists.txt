add_library(ckpt_driver OBJECT
  driver/cache_keys.cpp
  driver/clang_plan.cpp
  driver/closed.cpp
  driver/command.cpp
  driver/device_link.cpp
  driver/gpu.cpp
  driver/job.cpp
  driver/link_inputs.cpp
  driver/lto.cpp
  driver/process.cpp
  driver/response_files.cpp
  driver/runtime.cpp
  driver/unknown_calls.cpp)
ckpt_compile_by_folder(ckpt_driver)
set(cuda_libraries "")
if(CKPT_HAS_CUDA)
  set(cuda_libraries ${CKPT_CUDA_LIBRARIES})
endif()
list(JOIN CKPT_FRONT_END_FLAGS , front_end_flags)
target_compile_definitions(ckpt_driver PUBLIC CKPT_CUDA_ROOT="${CKPT_CUDA_ROOT}" CKPT_NVCC="${CKPT_NVCC}"
  CKPT_CUDA_LIBRARIES="${cuda_libraries}" CKPT_WHY_NO_CUDA="${CKPT_WHY_NO_CUDA}"
  CKPT_FRONT_END_FLAGS="${front_end_flags}"
  CKPT_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}" CKPT_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
target_link_libraries(ckpt_driver PRIVATE ckpt_warnings)

function(ckpt_add_driver target name clang)
  add_executable(${target} driver/clang_path.cpp ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${target} PRIVATE
    CKPT_DRIVER="${name}" CKPT_CLANG="${clang}" CKPT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE ckpt_driver ckpt_warnings)
  install(TARGETS ${target} DESTINATION bin)
endfunction()

ckpt_add_driver(ckpt-cc ckpt-cc ${CKPT_CLANG} driver/main.cpp)
ckpt_add_driver(ckpt-cxx ckpt-c++ ${CKPT_CLANGXX} driver/main.cpp)

# CMake looks beside a compiler for these, with the prefix of the compiler's name.
ckpt_add_driver(ckpt-scan-deps ckpt-clang-scan-deps ${CKPT_CLANGXX} driver/scan_deps.cpp)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(tool llvm-ar llvm-ranlib)
  file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/${tool} ${PROJECT_BINARY_DIR}/bin/ckpt-${tool} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/bin/ckpt-${tool} DESTINATION bin)
endforeach()

if(CKPT_HAS_CUDA)
  ckpt_add_driver(ckpt-nvcc ckpt-nvcc ${CKPT_CLANG} driver/nvcc/main.cpp driver/nvcc/options.cpp)
  string(REGEX REPLACE "([0-9]+)[.]([0-9]+)[.]([0-9]+)"
    "-D__CUDACC_VER_MAJOR__=\\1,-D__CUDACC_VER_MINOR__=\\2,-D__CUDACC_VER_BUILD__=\\3"
    macros "${CKPT_NVCC_VERSION}")
  target_compile_definitions(ckpt-nvcc PRIVATE CKPT_NVCC_MACROS="${macros}")
endif()

add_subdirectory(ckpt)
