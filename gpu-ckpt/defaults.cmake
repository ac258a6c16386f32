# How all of ckpt is compiled. It is here since this directory also builds alone.

option(CKPT_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the shape of the installed tree, so the drivers work in both.
foreach(configuration "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "OUTPUT_DIRECTORY_${configuration}" setting)
  string(REGEX REPLACE "_$" "" setting ${setting})
  set(CMAKE_RUNTIME_${setting} ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_${setting} ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_${setting} ${PROJECT_BINARY_DIR}/lib)
endforeach()

add_library(ckpt_warnings INTERFACE)
target_compile_options(ckpt_warnings INTERFACE
  -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror>)
