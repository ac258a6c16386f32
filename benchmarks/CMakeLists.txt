set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

ckpt_add_program(${bin}/range_rollback range_rollback.cpp)
ckpt_lint_only(ckpt_range_rollback_lint range_rollback.cpp)

# The scripts of the same names build these themselves.
ckpt_lint_only(ckpt_scripted_lint growth.cpp histories.cpp)
file(GLOB programs CONFIGURE_DEPENDS programs/*.c programs/*.cpp)
ckpt_lint_only(ckpt_real_programs_lint ${programs})
set_source_files_properties(programs/json.cpp PROPERTIES COMPILE_OPTIONS
  "-fdelayed-template-parsing;-std=c++17")

if(CKPT_HAS_CUDA)
  ckpt_add_program(${bin}/host_executor host_executor.cu
    FLAGS --ckpt-gpu=host DEPENDS ckpt_cuda_host ckpt_gpu_host)
endif()

find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(NOTICE "Google Benchmark was not found: leaving out map_edits")
  return()
endif()
get_target_property(includes benchmark::benchmark INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM includes PREPEND -idirafter)
ckpt_add_program(${bin}/map_edits map_edits.cpp
  FLAGS -std=c++17 ${includes} $<TARGET_LINKER_FILE:benchmark::benchmark>
        -Wl,-rpath,$<TARGET_FILE_DIR:benchmark::benchmark>)
ckpt_lint_only(ckpt_map_edits_lint map_edits.cpp)
