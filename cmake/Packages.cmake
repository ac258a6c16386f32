# The files by which other build systems find ckpt, once built or installed.

set(CKPT_COMPONENTS ckpt runtime)
foreach(optional gpu mpi)
  if(TARGET ckpt_${optional})
    list(APPEND CKPT_COMPONENTS ${optional})
  endif()
endforeach()
list(JOIN CKPT_COMPONENTS ", " component_names)
list(JOIN CKPT_FRONT_END_FLAGS " " front_end_flags)

include(CMakePackageConfigHelpers)
configure_file(cmake/ckptConfig.cmake lib/cmake/ckpt/ckptConfig.cmake COPYONLY)
configure_file(cmake/ckptTargets.cmake.in lib/cmake/ckpt/ckptTargets.cmake @ONLY)
write_basic_package_version_file(lib/cmake/ckpt/ckptConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
configure_file(cmake/ckpt.pc.in lib/pkgconfig/ckpt.pc @ONLY)

install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig
  DESTINATION lib)
