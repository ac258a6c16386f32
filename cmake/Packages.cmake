# The files by which other build systems find an installed ckpt.

list(JOIN CKPT_FRONT_END_FLAGS " " front_end_flags)

include(CMakePackageConfigHelpers)
set(packages ${PROJECT_BINARY_DIR}/packages)
configure_file(cmake/ckptConfig.cmake.in ${packages}/ckptConfig.cmake @ONLY)
configure_file(cmake/ckpt.pc.in ${packages}/ckpt.pc @ONLY)
write_basic_package_version_file(${packages}/ckptConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)

install(FILES ${packages}/ckptConfig.cmake ${packages}/ckptConfigVersion.cmake
  DESTINATION lib/cmake/ckpt)
install(FILES ${packages}/ckpt.pc DESTINATION lib/pkgconfig)
