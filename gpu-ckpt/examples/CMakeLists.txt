# Each example is built twice: gpu-examples/host/NAME runs on the host executor,
# and gpu-examples/cuda/NAME on a GPU. The target gpu-NAME builds both.

set(host_flags --ckpt-gpu=host)
set(host_libraries ckpt_gpu_host ckpt_cuda_host)
set(cuda_flags --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90)
set(cuda_libraries ckpt_gpu)

add_custom_target(ckpt-gpu-examples ALL)

function(ckpt_gpu_example source)
  cmake_parse_arguments(PARSE_ARGV 1 extra "" "" "HEADERS;host;cuda")
  cmake_path(GET source STEM name)
  foreach(back_end host cuda)
    set(directory ${PROJECT_BINARY_DIR}/gpu-examples/${back_end})
    file(MAKE_DIRECTORY ${directory})
    add_custom_command(OUTPUT ${directory}/${name}
      COMMAND ${CKPT_CXX} ${${back_end}_flags} --ckpt-regions-where-used -O2 -Wall -Wextra
        $<$<BOOL:${CKPT_WERROR}>:-Werror> ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        ${extra_${back_end}} -o ${directory}/${name}
      DEPENDS ${source} support.h ${extra_HEADERS}
        ${CKPT_TOOLCHAIN} ${${back_end}_libraries}
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND programs ${directory}/${name})
  endforeach()
  add_custom_target(gpu-${name} DEPENDS ${programs})
  add_dependencies(ckpt-gpu-examples gpu-${name})
endfunction()

ckpt_gpu_example(3mm.cu)
ckpt_gpu_example(bicg.cu)
ckpt_gpu_example(correlation.cu HEADERS statistics.h)
ckpt_gpu_example(corruption.cu)
ckpt_gpu_example(covariance.cu HEADERS statistics.h)
ckpt_gpu_example(fdtd2d.cu)
ckpt_gpu_example(gramschmidt.cu)
ckpt_gpu_example(interval.cu)

# The static OpenBLAS, so that the program can go to a machine that lacks it.
find_library(CKPT_OPENBLAS NAMES libopenblas.a openblas)
find_library(CKPT_CUBLAS cublas HINTS ${CKPT_CUDA_LIBRARIES})
if(CKPT_OPENBLAS AND CKPT_CUBLAS)
  ckpt_gpu_example(sspr/sspr.cu
    HEADERS sspr/cpu.h sspr/kernels.h sspr/library.h sspr/problem.h
    host -lopenblas
    cuda ${CKPT_OPENBLAS} ${CKPT_CUBLAS} -Wl,-rpath,${CKPT_CUDA_LIBRARIES} -s)
else()
  message(NOTICE "No OpenBLAS or no cuBLAS: leaving out the sspr example")
endif()
