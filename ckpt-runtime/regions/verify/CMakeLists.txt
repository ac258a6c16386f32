target_sources(ckpt_runtime_objects PRIVATE live_blocks.cpp verify.cpp)

add_library(ckpt_verify STATIC allocator.cpp)
target_include_directories(ckpt_verify PRIVATE ../..)
target_link_libraries(ckpt_verify PRIVATE ckpt_warnings)
target_compile_options(ckpt_verify PRIVATE -fno-exceptions -fno-builtin)
install(TARGETS ckpt_verify DESTINATION ${CKPT_LIB})
