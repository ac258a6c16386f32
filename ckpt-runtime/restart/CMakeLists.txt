# The store. Like the rest of the runtime it needs only the C library: XXH3 is
# compiled in from its header, and libzstd is loaded on first use.
find_path(CKPT_XXHASH_INCLUDE xxhash.h)
find_path(CKPT_ZSTD_INCLUDE zstd.h)
if(NOT CKPT_XXHASH_INCLUDE OR NOT CKPT_ZSTD_INCLUDE)
  message(FATAL_ERROR "ckpt needs xxhash.h and zstd.h: install libxxhash-dev and libzstd-dev")
endif()

# The readers of versions and masks, which the ckpt command uses too.
add_library(ckpt_restart_format OBJECT
  base/file.cpp
  base/hash.cpp
  base/status.cpp
  format/encoding.cpp
  format/listing.cpp
  format/manifest.cpp
  format/reader.cpp
  format/variable.cpp
  format/zstd.cpp
  mask.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(ckpt_restart_format PRIVATE base/hash_avx2.cpp)
  set_source_files_properties(base/hash_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

add_library(ckpt_restart_store OBJECT
  api.cpp
  copies/flusher.cpp
  copies/homecoming.cpp
  copies/parcel.cpp
  copies/partners.cpp
  copies/places.cpp
  store/cursor.cpp
  store/directory.cpp
  store/directory_lock.cpp
  store/group.cpp
  store/history.cpp
  store/memory.cpp
  store/options.cpp
  store/outputs.cpp
  store/padding.cpp
  store/restorer.cpp
  store/schedule.cpp
  store/selector.cpp
  store/store.cpp
  store/writer.cpp)

# The unit tests link a copy of both that keeps its assertions.
get_target_property(format_sources ckpt_restart_format SOURCES)
get_target_property(store_sources ckpt_restart_store SOURCES)
add_library(ckpt_restart_checked OBJECT EXCLUDE_FROM_ALL ${format_sources} ${store_sources})
target_compile_options(ckpt_restart_checked PRIVATE -UNDEBUG)

# Whoever links any of the store needs nearly all of it, and as one unit it
# compiles several times faster.
set_source_files_properties(store/cursor.cpp store/memory.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CKPT_UNITY)
  set_target_properties(ckpt_restart_store ckpt_restart_checked
    PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

foreach(part ckpt_restart_format ckpt_restart_store ckpt_restart_checked)
  target_include_directories(${part} PUBLIC ..)
  target_include_directories(${part} SYSTEM PRIVATE
    ${CKPT_XXHASH_INCLUDE} ${CKPT_ZSTD_INCLUDE})
  target_link_libraries(${part} PUBLIC ckpt_headers PRIVATE ckpt_warnings)
  target_compile_options(${part} PRIVATE -fno-exceptions -fno-rtti
    -fno-threadsafe-statics -funwind-tables -fvisibility=hidden)
endforeach()

# These are not in libckpt_core.a, so a program that opens no store links neither.
foreach(part ckpt_restart_format ckpt_restart_store)
  target_sources(ckpt_static PRIVATE $<TARGET_OBJECTS:${part}>)
  target_sources(ckpt_shared PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(ckpt_mpi STATIC mpi/group.c)
  target_link_libraries(ckpt_mpi PUBLIC MPI::MPI_C ckpt_headers PRIVATE ckpt_warnings)
  install(TARGETS ckpt_mpi DESTINATION ${CKPT_LIB})
else()
  message(NOTICE "MPI was not found: leaving out libckpt_mpi")
endif()
