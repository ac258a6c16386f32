# Configured on its own, this builds just libckpt_gpu, with only CMake and nvcc.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.20)
  project(ckpt_gpu LANGUAGES CXX)
  include(alone.cmake)
  add_subdirectory(guard)
  return()
endif()

ckpt_link_headers(include/ckpt)
add_subdirectory(host)
add_subdirectory(guard)
add_subdirectory(census)
add_subdirectory(inject)
