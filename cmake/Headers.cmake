# Makes the public headers of `directory` appear in the build tree's include/ckpt.
function(ckpt_link_headers directory)
  set(include ${PROJECT_BINARY_DIR}/include)
  # Links must not be made through a link into the source tree.
  if(IS_SYMLINK ${include})
    file(REMOVE ${include})
  endif()
  file(MAKE_DIRECTORY ${include}/ckpt)
  file(GLOB headers CONFIGURE_DEPENDS ${directory}/*)
  foreach(header ${headers})
    cmake_path(GET header FILENAME name)
    file(CREATE_LINK ${header} ${include}/ckpt/${name} SYMBOLIC)
  endforeach()
endfunction()
