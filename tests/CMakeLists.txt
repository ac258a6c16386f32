find_package(GTest)
if(GTest_FOUND)
  include(GoogleTest)
  add_subdirectory(regions/unit)
  add_subdirectory(restart/unit)
else()
  message(NOTICE "GoogleTest was not found: leaving out the unit tests")
endif()

file(GLOB_RECURSE programs CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER programs EXCLUDE REGEX "/tests/[a-z]+/unit/")
ckpt_lint_only(ckpt_tests_lint ${programs})
target_include_directories(ckpt_tests_lint PRIVATE support ../gpu-ckpt/include ../ckpt-runtime)
target_compile_definitions(ckpt_tests_lint PRIVATE __CKPT__)
set_target_properties(ckpt_tests_lint PROPERTIES CXX_STANDARD 20)

set_source_files_properties(regions/cxx/rapidjson.cpp PROPERTIES COMPILE_OPTIONS
  "-fdelayed-template-parsing;-std=c++17")

find_program(CKPT_LIT NAMES lit lit.py
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/build/utils/lit)
if(NOT CKPT_LIT)
  message(NOTICE "lit was not found: leaving out the compiler tests")
  return()
endif()

find_path(CKPT_CSMITH_INCLUDE csmith.h PATH_SUFFIXES csmith)
if(TARGET ckpt_mpi)
  set(CKPT_HAS_MPI TRUE)
endif()
configure_file(lit.cfg.in lit.site.cfg @ONLY)

# Each file is one test, so that ctest counts, times and reruns them singly.
file(GLOB_RECURSE lit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  *.c *.cpp *.cu *.ll *.test)
list(FILTER lit_tests EXCLUDE REGEX "^support/|/(unit|Inputs)/")
foreach(test ${lit_tests})
  add_test(NAME ${test} COMMAND ${CKPT_LIT} -v ${CMAKE_CURRENT_BINARY_DIR}/${test})
  set_tests_properties(${test} PROPERTIES
    SKIP_REGULAR_EXPRESSION "UNSUPPORTED: ckpt" TIMEOUT 900)
endforeach()
