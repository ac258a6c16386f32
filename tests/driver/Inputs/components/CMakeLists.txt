# The parts of ckpt that any compiler can use.
cmake_minimum_required(VERSION 3.20)
project(outside C CXX)

find_package(ckpt REQUIRED COMPONENTS runtime ${WANTED} OPTIONAL_COMPONENTS teleport)

add_executable(runtime store.c)
target_link_libraries(runtime PRIVATE ckpt::runtime)
if(ckpt_mpi_FOUND)
  add_executable(mpi store.c)
  target_compile_definitions(mpi PRIVATE WITH_MPI)
  target_link_libraries(mpi PRIVATE ckpt::mpi)
endif()
if(ckpt_gpu_FOUND)
  add_executable(gpu ../../../gpu/guard/Inputs/no_device.cpp)
  target_link_libraries(gpu PRIVATE ckpt::gpu)
endif()
