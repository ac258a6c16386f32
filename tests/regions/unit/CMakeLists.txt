# The installed runtime has no assertions. The tests link this copy of log/ and
# core/, which has them, and take only the rest from libckpt_core.a.
get_target_property(sources ckpt_runtime_objects SOURCES)
list(FILTER sources INCLUDE REGEX "^regions/(core|log)/")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/ckpt-runtime/)
add_library(ckpt_asserting_objects OBJECT ${sources})
target_include_directories(ckpt_asserting_objects PRIVATE ${PROJECT_SOURCE_DIR}/ckpt-runtime)
target_compile_options(ckpt_asserting_objects PRIVATE
  $<TARGET_PROPERTY:ckpt_runtime_objects,COMPILE_OPTIONS> -UNDEBUG)
target_link_libraries(ckpt_asserting_objects PRIVATE ckpt_headers)
set_target_properties(ckpt_asserting_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# These call the runtime by hand, as compiled code would.
add_executable(ckpt-unit-tests
  log_test.cpp
  property_test.cpp
  range_set_test.cpp
  regions_test.cpp
  write_filter_test.cpp)
target_include_directories(ckpt-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/ckpt-runtime)
target_link_libraries(ckpt-unit-tests PRIVATE
  ckpt_asserting_objects ckpt_core ckpt_headers ckpt_warnings GTest::gtest_main)

gtest_discover_tests(ckpt-unit-tests TEST_PREFIX regions/unit/ DISCOVERY_TIMEOUT 60)
