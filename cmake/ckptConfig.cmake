# find_package(ckpt) defines ckpt::ckpt, which adds what ckpt-cc would: the plugin,
# headers and runtime. With COMPONENTS, it defines ckpt::<component> for each instead.

cmake_policy(VERSION 3.20)
include("${CMAKE_CURRENT_LIST_DIR}/ckptTargets.cmake")

set(_ckpt_languages "")
foreach(_ckpt_language C CXX)
  if(CMAKE_${_ckpt_language}_COMPILER_LOADED)
    list(APPEND _ckpt_languages ${_ckpt_language})
  endif()
endforeach()

if(NOT ckpt_FIND_COMPONENTS)
  set(ckpt_FIND_COMPONENTS ckpt)
  set(ckpt_FIND_REQUIRED_ckpt TRUE)
endif()
foreach(_ckpt_component ${ckpt_FIND_COMPONENTS})
  _ckpt_define(${_ckpt_component} "${_ckpt_languages}")
  set(ckpt_${_ckpt_component}_FOUND FALSE)
  if(TARGET ckpt::${_ckpt_component})
    set(ckpt_${_ckpt_component}_FOUND TRUE)
  elseif(ckpt_FIND_REQUIRED_${_ckpt_component})
    set(ckpt_FOUND FALSE)
    set(ckpt_NOT_FOUND_MESSAGE "${_ckpt_problem}")
  endif()
endforeach()
