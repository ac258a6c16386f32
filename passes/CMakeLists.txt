find_path(CKPT_BOOST_INCLUDE boost/graph/adjacency_list.hpp)
if(NOT CKPT_BOOST_INCLUDE)
  message(FATAL_ERROR "ckpt needs the headers of Boost.Graph: install libboost-graph-dev")
endif()

add_library(CkptPasses MODULE
  pipeline.cpp
  plugin.cpp
  support/diagnostics.cpp
  support/reachability.cpp
  support/runtime_function.cpp)
add_subdirectory(regions)
add_subdirectory(trace)
if(CKPT_HAS_GPU_PASSES)
  add_subdirectory(gpu)
endif()
target_include_directories(CkptPasses PRIVATE . ${PROJECT_SOURCE_DIR})
target_compile_definitions(CkptPasses PRIVATE
  CKPT_VERSION="${PROJECT_VERSION}" CKPT_HAS_GPU_PASSES=$<BOOL:${CKPT_HAS_GPU_PASSES}>)
# A failed assertion is better than a wrong rollback. LLVM's classes change their
# layout with LLVM_ENABLE_ABI_BREAKING_CHECKS, which its own headers set, so this
# suits an LLVM with or without assertions. One class, OverflowTracking, depends
# on NDEBUG instead: do not use it.
option(CKPT_ASSERTIONS "Keep the assertions of the passes in every build type" ON)
if(CKPT_ASSERTIONS)
  target_compile_options(CkptPasses PRIVATE -UNDEBUG)
endif()
target_include_directories(CkptPasses SYSTEM PRIVATE ${CKPT_BOOST_INCLUDE})
target_link_libraries(CkptPasses PRIVATE ckpt_llvm ckpt_warnings)
set_target_properties(CkptPasses PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# Parsing these is most of the time that each file takes.
target_precompile_headers(CkptPasses PRIVATE
  <llvm/Analysis/LoopInfo.h>
  <llvm/Analysis/OptimizationRemarkEmitter.h>
  <llvm/Analysis/ScalarEvolutionExpressions.h>
  <llvm/Analysis/ValueTracking.h>
  <llvm/IR/IRBuilder.h>
  <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h>
  <llvm/Transforms/Utils/BasicBlockUtils.h>)

ckpt_compile_by_folder(CkptPasses)

# A library that refers to Clang's symbols does not load in opt or in a linker. So
# this one is apart, and takes those symbols from the Clang that loads it.
if(NOT EXISTS ${LLVM_INCLUDE_DIR}/clang/AST/ASTContext.h)
  message(FATAL_ERROR "ckpt needs Clang's headers: install libclang-${LLVM_VERSION_MAJOR}-dev")
endif()
add_library(CkptFrontend MODULE
  regions/frontend/clang/plugin.cpp regions/frontend/clang/scopes.cpp)
target_include_directories(CkptFrontend PRIVATE .)
target_link_libraries(CkptFrontend PRIVATE ckpt_llvm ckpt_warnings)
ckpt_compile_by_folder(CkptFrontend)
add_dependencies(CkptPasses CkptFrontend)

add_library(CkptGoldHook MODULE support/gold_hook.cpp)
target_link_libraries(CkptGoldHook PRIVATE ckpt_llvm ckpt_warnings)
set_target_properties(CkptGoldHook PROPERTIES VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:CkptPasses>/ckpt)
foreach(configuration ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER ${configuration} configuration)
  set_property(TARGET CkptGoldHook PROPERTY LIBRARY_OUTPUT_DIRECTORY_${configuration})
endforeach()

install(TARGETS CkptFrontend CkptPasses DESTINATION lib)
install(TARGETS CkptGoldHook DESTINATION lib/ckpt)
