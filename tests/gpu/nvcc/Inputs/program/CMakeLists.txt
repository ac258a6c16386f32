cmake_minimum_required(VERSION 3.20)
project(program LANGUAGES C CUDA)
find_package(CUDAToolkit REQUIRED)

add_executable(program dialect.cu device.cu amount.c)
set_target_properties(program PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
