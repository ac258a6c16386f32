# Builds only the runtime, for another processor. The drivers in CKPT_HOST_TOOLS
# compile its instrumented clones, and find it once it is installed beside them.

set(CKPT_CXX ${CKPT_HOST_TOOLS}/bin/ckpt-c++)
if(NOT EXISTS ${CKPT_CXX})
  message(FATAL_ERROR "CKPT_HOST_TOOLS must name a built or installed ckpt, but there is no ${CKPT_CXX}")
endif()
if(NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "CKPT_HOST_TOOLS is for a cross build: set CMAKE_SYSTEM_NAME and CMAKE_SYSTEM_PROCESSOR")
endif()

set(CKPT_TARGET ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CKPT_LIB lib/${CKPT_TARGET})
set(CKPT_CLONE_FLAGS --target=${CKPT_TARGET})
set(CKPT_CLONE_TOOLS ${CKPT_HOST_TOOLS}/lib/libCkptPasses.so)

# The runtime needs only these headers of the two libraries, which suit any processor.
foreach(header xxhash.h zstd.h zstd_errors.h)
  find_file(CKPT_${header} ${header} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  configure_file(${CKPT_${header}} portable/${header} COPYONLY)
endforeach()
set(CKPT_XXHASH_INCLUDE ${PROJECT_BINARY_DIR}/portable)
set(CKPT_ZSTD_INCLUDE ${PROJECT_BINARY_DIR}/portable)

add_subdirectory(ckpt-runtime)
