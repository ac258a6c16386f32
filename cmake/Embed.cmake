# Writes `output` with {"name", "text"}, for each file that matches `pattern`, so
# that a program needs no data files beside it.
function(ckpt_embed output pattern)
  file(GLOB paths CONFIGURE_DEPENDS ${pattern})
  set(embedded "")
  foreach(path ${paths})
    cmake_path(GET path FILENAME name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND embedded "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@embedded@" @ONLY)
endfunction()
