# Parsing headers and instantiating their templates is most of a build, and the files of
# a folder can share that work. The tree for lint needs each file's own flags instead.
option(CKPT_UNITY "Compile each folder of the larger targets as one file" ON)

# Call this where `target` is defined, once it has all of its sources.
function(ckpt_compile_by_folder target)
  if(NOT CKPT_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef DEBUG_TYPE")
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
