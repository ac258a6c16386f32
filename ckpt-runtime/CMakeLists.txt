# The runtime needs no C++ library, so that C programs can link it. A failed assertion
# in libstdc++'s headers would call one.
add_compile_definitions(_GLIBCXX_NO_ASSERTIONS)
# Unoptimised, it shares inline functions with the program, whose copies may be sanitized.
set(CKPT_RUNTIME_FLAGS "" CACHE STRING "More flags for the runtime, such as -O2 in a debug build")
add_compile_options(${CKPT_RUNTIME_FLAGS})

add_library(ckpt_runtime_objects OBJECT
  regions/core/actions.cpp
  regions/core/address_sanitizer.cpp
  regions/core/atomic_pointers.cpp
  regions/core/backups.cpp
  regions/core/calls.cpp
  regions/core/context.cpp
  regions/core/deferred_output.cpp
  regions/core/frames.cpp
  regions/core/intrusive_counts.cpp
  regions/core/lock_kinds.cpp
  regions/core/lock_rollback.cpp
  regions/core/locks.cpp
  regions/core/markers.cpp
  regions/core/new_blocks.cpp
  regions/core/preserve.cpp
  regions/core/references.cpp
  regions/core/regions.cpp
  regions/core/thread_memory.cpp
  regions/core/unknown_code.cpp
  regions/history/changes.cpp
  regions/history/closure.cpp
  regions/history/expected_words.cpp
  regions/history/history.cpp
  regions/history/packer.cpp
  regions/history/recorder.cpp
  regions/history/step.cpp
  regions/image/clones.cpp
  regions/image/copies.cpp
  regions/image/images.cpp
  regions/image/stubs.cpp
  regions/image/version.cpp
  regions/language/allocators.cpp
  regions/language/exceptions.cpp
  regions/language/heap.cpp
  regions/language/owned_blocks.cpp
  regions/language/rescue.cpp
  regions/language/statics.cpp
  regions/language/thread_locals.cpp
  regions/language/trial.cpp
  regions/log/chunks.cpp
  regions/log/compaction.cpp
  regions/log/freed_blocks.cpp
  regions/log/line_folder.cpp
  regions/log/preserved_ranges.cpp
  regions/log/publishing.cpp
  regions/log/restore.cpp
  regions/log/undo_log.cpp
  regions/log/write_filter.cpp
  regions/team/openmp.cpp
  regions/team/pools.cpp
  regions/team/team.cpp
  support/failure.cpp
  support/pages.cpp
  support/stats.cpp
  support/symbol_name.cpp
  support/unwinding.c)
add_subdirectory(regions/libc)

# These are only in libckpt.a, and only in libckpt.so.
add_library(ckpt_archive_objects OBJECT regions/image/closed_program.cpp regions/image/old_objects.cpp)
add_library(ckpt_shared_objects OBJECT regions/image/other_release.cpp)

foreach(objects ckpt_runtime_objects ckpt_archive_objects ckpt_shared_objects)
  target_include_directories(${objects} PUBLIC .)
  target_link_libraries(${objects} PUBLIC ckpt_headers PRIVATE ckpt_warnings)
  target_compile_options(${objects} PRIVATE
    "$<IF:$<COMPILE_LANGUAGE:C>,-fexceptions,-fno-exceptions;-fno-rtti;-fno-threadsafe-statics>"
    -funwind-tables
    -fno-semantic-interposition -ffunction-sections -fdata-sections)
endforeach()
# Every program with a region links these, and few ever run them.
set_source_files_properties(regions/language/owned_blocks.cpp regions/language/rescue.cpp
  regions/language/trial.cpp support/symbol_name.cpp regions/verify/verify.cpp
  regions/core/atomic_pointers.cpp
  regions/core/address_sanitizer.cpp regions/core/lock_kinds.cpp regions/core/lock_rollback.cpp
  regions/image/copies.cpp regions/image/stubs.cpp
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os>)

add_subdirectory(regions/rewind)
add_subdirectory(trace)
add_subdirectory(regions/verify)
include(regions/libstdc++/clones.cmake)

# A file with no region refers to the runtime weakly, which takes no member from an
# archive. So libckpt.a has all of these objects as one member.
add_custom_command(OUTPUT core.o
  COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:ckpt_runtime_objects> -o core.o
  DEPENDS ckpt_runtime_objects $<TARGET_OBJECTS:ckpt_runtime_objects>
  COMMAND_EXPAND_LISTS VERBATIM)

# The drivers link all of libckpt_core.a, and then what is wanted of libckpt.a.
add_library(ckpt_core STATIC $<TARGET_OBJECTS:ckpt_runtime_objects>)
add_library(ckpt_static STATIC core.o
  $<TARGET_OBJECTS:ckpt_archive_objects> $<TARGET_OBJECTS:ckpt_libstdcxx_objects>
  ${libstdcxx_clones})
add_dependencies(ckpt_static ckpt_core)
add_library(ckpt_shared SHARED $<TARGET_OBJECTS:ckpt_runtime_objects>
  $<TARGET_OBJECTS:ckpt_shared_objects>)
set_target_properties(ckpt_static ckpt_shared PROPERTIES
  OUTPUT_NAME ckpt LINKER_LANGUAGE C)
# This rises with CKPT_ABI in regions/abi.h.
set_target_properties(ckpt_shared PROPERTIES SOVERSION 3)
# Threads run its code as they end, so dlclose must leave it loaded.
target_link_options(ckpt_shared PRIVATE LINKER:-z,nodelete LINKER:--as-needed)

add_subdirectory(restart)

add_library(ckpt_headers INTERFACE)
target_include_directories(ckpt_headers INTERFACE include)
ckpt_link_headers(include/ckpt)

install(TARGETS ckpt_core ckpt_static ckpt_shared DESTINATION ${CKPT_LIB})
foreach(list exports.list closed_exports.list)
  configure_file(${list} ${PROJECT_BINARY_DIR}/lib/ckpt/${list} COPYONLY)
  install(FILES ${list} DESTINATION ${CKPT_LIB}/ckpt)
endforeach()
if(NOT CKPT_HOST_TOOLS)
  install(DIRECTORY include/ckpt DESTINATION include)
endif()
