# For add_subdirectory and FetchContent. This comes before project(), while the
# variables are still the parent's.

set(CKPT_IS_TOP_LEVEL FALSE)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CKPT_IS_TOP_LEVEL TRUE)
endif()

# The parent's compilers are the ones that will load the plugin.
set(CKPT_PARENT_LANGUAGES "")
set(CKPT_PARENT_CLANG "")
foreach(language C CXX)
  if(CMAKE_${language}_COMPILER_LOADED)
    list(APPEND CKPT_PARENT_LANGUAGES ${language})
  endif()
  if(CMAKE_${language}_COMPILER_LOADED AND CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    string(REGEX MATCH "^[0-9]+" CKPT_PARENT_CLANG ${CMAKE_${language}_COMPILER_VERSION})
  endif()
endforeach()

# Cache entries that ckpt would set for the parent, if that has not.
set(ckpt_borrowed_entries "")
foreach(entry LLVM_DIR CMAKE_PROJECT_VERSION CMAKE_PROJECT_VERSION_MAJOR
    CMAKE_PROJECT_VERSION_MINOR CMAKE_PROJECT_VERSION_PATCH CMAKE_PROJECT_VERSION_TWEAK)
  if(NOT DEFINED CACHE{${entry}})
    list(APPEND ckpt_borrowed_entries ${entry})
  endif()
endforeach()

# The plugin runs inside Clang, and the runtime must be fast and export its
# symbols. So neither takes the parent's sanitizers, -O0, visibility or LTO.
macro(ckpt_isolate_from_parent)
  set(CKPT_SUBPROJECT_FLAGS "-O2 -DNDEBUG" CACHE STRING "The flags that compile ckpt itself")
  foreach(configuration "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER "_${configuration}" suffix)
    string(REGEX REPLACE "^_$" "" suffix ${suffix})
    foreach(tool C CXX EXE_LINKER MODULE_LINKER SHARED_LINKER)
      set(CMAKE_${tool}_FLAGS${suffix} "")
    endforeach()
    set(CMAKE${suffix}_POSTFIX "")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION${suffix} OFF)
  endforeach()
  foreach(language C CXX)
    set(CMAKE_${language}_FLAGS ${CKPT_SUBPROJECT_FLAGS})
    set(CMAKE_${language}_VISIBILITY_PRESET default)
    set(CMAKE_${language}_CLANG_TIDY "")
  endforeach()
  set(CMAKE_UNITY_BUILD OFF)
  foreach(inherited COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES
      LINK_OPTIONS)
    set_property(DIRECTORY PROPERTY ${inherited} "")
  endforeach()

  # The parent builds only what it links, and installs none of ckpt.
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
endmacro()

# Defines the targets that find_package(ckpt) would, each after what it needs.
function(ckpt_offer_to_parent)
  include(${PROJECT_BINARY_DIR}/lib/cmake/ckpt/ckptTargets.cmake)
  set(needs_runtime ckpt_static ckpt_shared)
  set(needs_ckpt ckpt-toolchain)
  set(needs_gpu ckpt_gpu)
  set(needs_mpi ckpt_mpi)
  foreach(component ${CKPT_COMPONENTS})
    _ckpt_define(${component} "${CKPT_PARENT_LANGUAGES}" GLOBAL)
    if(TARGET ckpt::${component})
      add_dependencies(ckpt::${component} ${needs_${component}})
    elseif(component STREQUAL "ckpt")
      message(WARNING "There is no ckpt::ckpt: ${_ckpt_problem}")
    endif()
  endforeach()

  foreach(entry ${ckpt_borrowed_entries})
    unset(${entry} CACHE)
  endforeach()
endfunction()
