find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Google Benchmark was not found: leaving out benchmarks/")
  return()
endif()

set(source ${CMAKE_CURRENT_SOURCE_DIR}/map_edits.cpp)
set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/map_edits)
set(includes $<TARGET_PROPERTY:benchmark::benchmark,INTERFACE_INCLUDE_DIRECTORIES>)
add_custom_command(OUTPUT ${program}
  COMMAND ${CKPT_CXX} -std=c++17 -O2 -Wall -Wextra
    $<$<BOOL:${CKPT_WERROR}>:-Werror> "-idirafter$<JOIN:${includes},;-idirafter>"
    ${source} $<TARGET_LINKER_FILE:benchmark::benchmark>
    -Wl,-rpath,$<TARGET_FILE_DIR:benchmark::benchmark> -o ${program}
  DEPENDS ${source} ${CKPT_TOOLCHAIN}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(ckpt_map_edits ALL DEPENDS ${program})
ckpt_lint_only(ckpt_map_edits_lint ${source})

if(CKPT_HAS_CUDA)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/host_executor.cu)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/host_executor)
  add_custom_command(OUTPUT ${program}
    COMMAND ${CKPT_CXX} --ckpt-gpu=host -O2 -Wall -Wextra
      $<$<BOOL:${CKPT_WERROR}>:-Werror> ${source} -o ${program}
    DEPENDS ${source} ${CKPT_TOOLCHAIN} ckpt_cuda_host ckpt_gpu_host
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(ckpt_host_executor_benchmark ALL DEPENDS ${program})
endif()
