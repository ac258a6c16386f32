# Finds the CUDA toolkit, and decides which of the GPU parts can be built:
#   CKPT_HAS_GUARD  libckpt_gpu, which needs only the toolkit
#   CKPT_HAS_CUDA   all of them; if not, CKPT_WHY_NO_CUDA ends "ckpt was built ..."

# Sets `root` to the toolkit that `nvcc` belongs to. That may be a wrapper script
# in another tree, so it is asked.
function(ckpt_toolkit_of nvcc root)
  file(REAL_PATH ${nvcc} nvcc)
  cmake_path(GET nvcc PARENT_PATH bin)
  execute_process(COMMAND ${nvcc} --dryrun -E -x cu /dev/null OUTPUT_QUIET ERROR_VARIABLE steps)
  if(steps MATCHES "#\\$ _HERE_=([^\n]+)")
    file(REAL_PATH ${CMAKE_MATCH_1} bin)
  endif()
  cmake_path(GET bin PARENT_PATH toolkit)
  set(${root} ${toolkit} PARENT_SCOPE)
endfunction()

option(CKPT_CUDA "Build the GPU parts, if there is a CUDA toolkit" ON)
if(CKPT_CUDA)
  find_program(CKPT_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH
    PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(CKPT_CUDA AND CKPT_NVCC)
  ckpt_toolkit_of(${CKPT_NVCC} CKPT_CUDA_ROOT)
  find_library(CKPT_CUDART cudart_static HINTS ${CKPT_CUDA_ROOT} PATH_SUFFIXES lib64 lib)
  find_library(CKPT_BOOST_CONTEXT libboost_context.a)
endif()

set(CKPT_HAS_GUARD FALSE)
if(CKPT_CUDA AND CKPT_CUDART)
  cmake_path(GET CKPT_CUDART PARENT_PATH CKPT_CUDA_LIBRARIES)
  set(CKPT_HAS_GUARD TRUE)
endif()

set(CKPT_HAS_CUDA FALSE)
set(CKPT_WHY_NO_CUDA "")
if(NOT CKPT_HAS_GPU_PASSES)
  set(CKPT_WHY_NO_CUDA "for LLVM ${LLVM_VERSION_MAJOR}, and its GPU passes need LLVM 22")
elseif(NOT CKPT_CUDA OR NOT CKPT_NVCC)
  set(CKPT_WHY_NO_CUDA "without a CUDA toolkit")
elseif(NOT CKPT_HAS_GUARD)
  set(CKPT_WHY_NO_CUDA "without libcudart_static.a, which the toolkit of its nvcc lacks")
elseif(NOT CKPT_BOOST_CONTEXT)
  set(CKPT_WHY_NO_CUDA "without Boost.Context, from libboost-context-dev")
else()
  set(CKPT_HAS_CUDA TRUE)
endif()
if(CKPT_CUDA AND NOT CKPT_HAS_CUDA)
  message(NOTICE "ckpt will not compile CUDA files: it is built ${CKPT_WHY_NO_CUDA}")
endif()
