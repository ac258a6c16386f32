find_path(CKPT_MUSTACHE_INCLUDE kainjow/mustache.hpp)
if(NOT CKPT_MUSTACHE_INCLUDE)
  message(FATAL_ERROR "ckpt needs kainjow/mustache.hpp: install libkainjow-mustache-dev")
endif()
ckpt_embed(pages.inc report/pages/*.html)

add_executable(ckpt-tool main.cpp report/page.cpp report/report.cpp support/files.cpp)
set_target_properties(ckpt-tool PROPERTIES OUTPUT_NAME ckpt)
target_include_directories(ckpt-tool PRIVATE
  . ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(ckpt-tool SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${CKPT_MUSTACHE_INCLUDE})
target_compile_definitions(ckpt-tool PRIVATE CKPT_VERSION="${PROJECT_VERSION}")
# Campaigns run on GPU machines, which often have no LLVM, so this is static.
target_link_libraries(ckpt-tool PRIVATE ckpt_warnings
  $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)

add_subdirectory(inject)
add_subdirectory(mask)
add_subdirectory(plan)
add_subdirectory(store)

install(TARGETS ckpt-tool DESTINATION bin)
