cmake_minimum_required(VERSION 3.20)
project(ckpt VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiler-made checkpoints for C, C++ and CUDA")

option(CKPT_WERROR "Treat warnings as errors" OFF)
option(CKPT_BUILD_TESTS "Build the tests and benchmarks, if their packages are there" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of the installed tree, so the drivers work in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(ckpt_warnings INTERFACE)
target_compile_options(ckpt_warnings INTERFACE
  -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror>)

include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)
include(cmake/Headers.cmake)
include(cmake/Lint.cmake)
include(cmake/Toolchain.cmake)

add_subdirectory(ckpt-runtime)
add_subdirectory(passes)
if(CKPT_HAS_CUDA AND EXISTS ${LLVM_INCLUDE_DIR}/clang/Lex/Pragma.h)
  add_subdirectory(passes/pragma)
  list(APPEND CKPT_TOOLCHAIN CkptPragma)
elseif(CKPT_HAS_CUDA)
  message(NOTICE "No libclang-${CKPT_LLVM_VERSION}-dev: leaving out #pragma redundant")
endif()
add_subdirectory(tools)
if(CKPT_HAS_CUDA)
  add_subdirectory(gpu-ckpt)
endif()

if(CKPT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(benchmarks)
  add_subdirectory(benchmarks/restart)
  add_subdirectory(examples)
  add_subdirectory(examples/restart)
  if(TARGET CkptPragma)
    add_subdirectory(gpu-ckpt/examples)
  endif()
  add_subdirectory(sorting-bench)
  add_subdirectory(tests)
endif()

include(cmake/Packages.cmake)
install(FILES LICENSE DESTINATION share/doc/ckpt)
