# Support for libstdc++: members of libckpt.a that only C++ programs take.

# Ordinary code, which the clones and libstdc++.effects call.
add_library(ckpt_libstdcxx_objects OBJECT
  regions/libstdc++/console.cpp
  regions/libstdc++/file_input.cpp
  regions/libstdc++/locales.cpp
  regions/libstdc++/monotonic.cpp
  regions/libstdc++/registry.cpp
  regions/libstdc++/unnamed.cpp)
target_compile_options(ckpt_libstdcxx_objects PRIVATE -fno-access-control
  -ffunction-sections -fdata-sections)
target_include_directories(ckpt_libstdcxx_objects PRIVATE .)
target_link_libraries(ckpt_libstdcxx_objects PRIVATE ckpt_headers ckpt_warnings)
set_target_properties(ckpt_libstdcxx_objects PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# These files reimplement parts of libstdc++, and ckpt-c++ keeps only their
# instrumented clones. registry.cpp lists them too.
set(libstdcxx_clones "")
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/clones)
foreach(name cxx14 exceptions facets ios_base list once resources streams strings tree
    virtuals)
  set(source ${CMAKE_CURRENT_LIST_DIR}/clones/${name}.cpp)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/clones/${name}_clones.o)
  set(standard 17)
  if(name STREQUAL "cxx14")
    set(standard 14)
  elseif(name STREQUAL "streams")
    set(standard 20)
  endif()
  add_custom_command(OUTPUT ${object}
    COMMAND ${CKPT_CXX} ${CKPT_CLONE_FLAGS} -std=c++${standard} -O2 -fPIC -Wall -Wextra
      -ffunction-sections -fdata-sections
      $<$<BOOL:${CKPT_WERROR}>:-Werror>
      -fno-access-control -fno-strict-aliasing -Xclang -mno-constructor-aliases
      -mllvm -ckpt-library=__ckpt_${name}_clones
      -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source} ${CKPT_CLONE_TOOLS}
    DEPFILE ${object}.d
    COMMENT "Building the libstdc++ clones in ${name}.cpp"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND libstdcxx_clones ${object})

  ckpt_lint_only(ckpt_${name}_clones_lint ${source})
  set_target_properties(ckpt_${name}_clones_lint PROPERTIES CXX_STANDARD ${standard})
  target_compile_options(ckpt_${name}_clones_lint PRIVATE -fno-access-control)
endforeach()
