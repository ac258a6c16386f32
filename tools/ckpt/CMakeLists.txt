find_path(CKPT_MUSTACHE_INCLUDE kainjow/mustache.hpp)
set(mustache_include "")
if(CKPT_MUSTACHE_INCLUDE)
  set(mustache_include ${CKPT_MUSTACHE_INCLUDE})
else()
  message(NOTICE "kainjow/mustache.hpp was not found: leaving out `ckpt report`")
endif()
ckpt_embed(pages.inc report/pages/*.html)

add_executable(ckpt-tool main.cpp report/page.cpp report/report.cpp support/files.cpp)
set_target_properties(ckpt-tool PROPERTIES OUTPUT_NAME ckpt)
target_include_directories(ckpt-tool PRIVATE
  . ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(ckpt-tool SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${mustache_include})
target_compile_definitions(ckpt-tool PRIVATE CKPT_VERSION="${PROJECT_VERSION}")
# Campaigns run on GPU machines, which often have no LLVM, so this is static.
target_link_libraries(ckpt-tool PRIVATE ckpt_warnings
  $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)

add_subdirectory(inject)
add_subdirectory(mask)
add_subdirectory(plan)
add_subdirectory(store)
ckpt_compile_by_folder(ckpt-tool)

install(TARGETS ckpt-tool DESTINATION bin)
