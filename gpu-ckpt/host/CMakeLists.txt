# The host executor: the CUDA runtime's calls, and what device code asks of a GPU.

add_library(ckpt_cuda_host_objects OBJECT
  api/allocation.cpp
  api/copies.cpp
  api/cublas.cpp
  api/device.cpp
  api/driver.cpp
  api/events.cpp
  api/graphs.cpp
  api/ipc.cpp
  api/launch.cpp
  api/textures.cpp
  arena.cpp
  bfloat16.cpp
  children.cpp
  errors.cpp
  faults.cpp
  fibres.cpp
  graph.cpp
  grid.cpp
  memory.cpp
  operations.cpp
  printf.cpp
  sampling.cpp
  settings.cpp
  streams.cpp
  symbols.cpp
  workers.cpp)
target_include_directories(ckpt_cuda_host_objects SYSTEM PRIVATE ${CKPT_CUDA_ROOT}/include)
target_compile_options(ckpt_cuda_host_objects PRIVATE -iquote${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ckpt_cuda_host_objects PRIVATE ckpt_warnings)
target_precompile_headers(ckpt_cuda_host_objects PRIVATE
  <algorithm> <cuda_runtime_api.h> <functional> <map> <memory> <mutex> <thread>)

add_library(ckpt_cuda_host STATIC $<TARGET_OBJECTS:ckpt_cuda_host_objects>)
add_library(ckpt_cuda_host_shared SHARED $<TARGET_OBJECTS:ckpt_cuda_host_objects>)
set_target_properties(ckpt_cuda_host_shared PROPERTIES OUTPUT_NAME ckpt_cuda_host SOVERSION 1)
target_link_libraries(ckpt_cuda_host_shared PRIVATE ${CKPT_BOOST_CONTEXT})
# Its threads never end, so dlclose must leave it loaded.
target_link_options(ckpt_cuda_host_shared PRIVATE LINKER:-z,nodelete)
add_dependencies(ckpt_cuda_host ckpt_cuda_host_shared)

# Programs link this, so the installed tree carries a copy.
set(support ${PROJECT_BINARY_DIR}/lib/ckpt)
configure_file(${CKPT_BOOST_CONTEXT} ${support}/libboost_context.a COPYONLY)
configure_file(host_exports.list ${support}/host_exports.list COPYONLY)

set(sources device/launch.cpp device/math.cpp device/ptx.cpp device/rounding.cpp
  device/system.cpp device/threads.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.bc
    COMMAND ${CKPT_CLANGXX} -std=c++17 -O2 -fPIC -fno-math-errno -fno-exceptions
      -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror> -isystem ${CKPT_CUDA_ROOT}/include
      -c -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.bc
    DEPENDS ${source} device/device.h abi.h
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND bitcode ${name}.bc)
endforeach()
add_custom_command(OUTPUT ${support}/host-device.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${bitcode} -o ${support}/host-device.bc
  DEPENDS ${bitcode} VERBATIM)
add_custom_target(ckpt_host_device DEPENDS ${support}/host-device.bc)
add_dependencies(ckpt_cuda_host ckpt_host_device)

ckpt_lint_only(ckpt_host_device_lint ${sources})
target_include_directories(ckpt_host_device_lint SYSTEM PRIVATE ${CKPT_CUDA_ROOT}/include)

install(TARGETS ckpt_cuda_host ckpt_cuda_host_shared DESTINATION lib)
install(FILES ${support}/host-device.bc ${support}/libboost_context.a host_exports.list
  DESTINATION lib/ckpt)
