# Finds the LLVM that the passes are built for, and the Clang that goes with it.

set(CKPT_LLVM_VERSION "" CACHE STRING "The LLVM to build for: 19 to 22 (default: the newest)")

set(wanted 22 21 20 19)
if(CKPT_LLVM_VERSION IN_LIST wanted)
  set(wanted ${CKPT_LLVM_VERSION})
elseif(CKPT_LLVM_VERSION)
  message(FATAL_ERROR "ckpt needs LLVM 19 to 22, but CKPT_LLVM_VERSION is '${CKPT_LLVM_VERSION}'.")
elseif(CKPT_PARENT_CLANG IN_LIST wanted)
  set(wanted ${CKPT_PARENT_CLANG})
endif()

# The llvm-config on PATH may be another version, so Debian's places come first.
list(TRANSFORM wanted PREPEND /usr/lib/llvm- OUTPUT_VARIABLE places)
find_package(LLVM CONFIG QUIET HINTS ${places})
if(NOT LLVM_FOUND OR NOT LLVM_VERSION_MAJOR IN_LIST wanted)
  set(found "none")
  if(LLVM_FOUND)
    set(found "${LLVM_PACKAGE_VERSION} in ${LLVM_DIR}")
  endif()
  # The next attempt must look afresh.
  foreach(stale LLVM_DIR CKPT_CLANG CKPT_CLANGXX CKPT_LIT)
    unset(${stale} CACHE)
  endforeach()
  list(GET wanted 0 best)
  if(NOT wanted STREQUAL best)
    set(wanted "19 to 22")
  endif()
  message(FATAL_ERROR "ckpt needs LLVM ${wanted}, but found ${found}. "
    "Install llvm-${best}-dev and clang-${best}, or set LLVM_DIR.")
endif()

set(CKPT_HAS_GPU_PASSES FALSE)
if(LLVM_VERSION_MAJOR EQUAL 22)
  set(CKPT_HAS_GPU_PASSES TRUE)
endif()

find_program(CKPT_CLANG clang
  PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(CKPT_CLANGXX clang++
  PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

# Each plugin also gets a check of the LLVM that loads it.
add_library(ckpt_llvm INTERFACE)
set(is_plugin $<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>)
target_sources(ckpt_llvm INTERFACE
  $<${is_plugin}:${PROJECT_SOURCE_DIR}/passes/support/wrong_llvm.cpp>)
target_include_directories(ckpt_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ckpt_llvm INTERFACE LLVM)

# For custom commands that build with ckpt: the drivers, and what to depend on.
set(CKPT_CC ${PROJECT_BINARY_DIR}/bin/ckpt-cc)
set(CKPT_CXX ${PROJECT_BINARY_DIR}/bin/ckpt-c++)
set(CKPT_TOOLCHAIN ckpt-cc ckpt-cxx ckpt-scan-deps CkptPasses CkptGoldHook ckpt_static ckpt_shared
  ckpt_verify)

# Where the runtime is installed, and what builds its clones. A cross build has others.
set(CKPT_LIB lib)
set(CKPT_CLONE_FLAGS "")
set(CKPT_CLONE_TOOLS ckpt-cxx CkptPasses)

# What Clang needs besides the plugin, from the drivers and the packages alike.
set(CKPT_FRONT_END_FLAGS
  -D__CKPT__
  # This makes Clang track source lines without -g, for the passes' error
  # messages. It writes no record and changes no output.
  -Xclang=-opt-record-format -Xclang=yaml
  # Despite its name, this only keeps lifetime markers at -O0, which show where
  # each local is declared.
  -Xclang=-fsanitize-address-use-after-scope)
