# Finds the LLVM that the passes are built for, and the Clang that goes with it.

set(CKPT_LLVM_VERSION 22)
# The llvm-config on PATH may be another version, so Debian's place comes first.
find_package(LLVM CONFIG HINTS /usr/lib/llvm-${CKPT_LLVM_VERSION})
if(NOT LLVM_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL CKPT_LLVM_VERSION)
  set(found "${LLVM_PACKAGE_VERSION}")
  unset(LLVM_DIR CACHE)
  message(FATAL_ERROR
    "ckpt needs LLVM ${CKPT_LLVM_VERSION}, but found '${found}'. Install "
    "llvm-${CKPT_LLVM_VERSION}-dev and clang-${CKPT_LLVM_VERSION}, or set LLVM_DIR.")
endif()

find_program(CKPT_CLANG clang
  PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(CKPT_CLANGXX clang++
  PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

add_library(ckpt_llvm INTERFACE)
target_include_directories(ckpt_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ckpt_llvm INTERFACE LLVM)

# For custom commands that build with ckpt: the drivers, and what to depend on.
set(CKPT_CC ${PROJECT_BINARY_DIR}/bin/ckpt-cc)
set(CKPT_CXX ${PROJECT_BINARY_DIR}/bin/ckpt-c++)
set(CKPT_TOOLCHAIN ckpt-cc ckpt-cxx CkptPasses ckpt_static ckpt_shared ckpt_verify)
