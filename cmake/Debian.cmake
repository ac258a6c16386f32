# `cpack` makes a .deb, which installs under /usr.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ckpt authors")
set(CPACK_PACKAGE_DESCRIPTION "Clang drivers, LLVM passes and runtimes that roll back \
marked regions,\nguard GPU kernels and write restart files.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

# dpkg-shlibdeps finds the libraries that ckpt links. It cannot see the Clang that
# the drivers run, nor libzstd, which the restart store loads on first use.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CKPT_CUDA_LIBRARIES})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, libzstd1")
if(CKPT_HAS_CUDA) # for clang-linker-wrapper
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", clang-tools-${LLVM_VERSION_MAJOR}")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, lld-${LLVM_VERSION_MAJOR}, mpi-default-dev")
# This also has dpkg run ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

include(CPack)
