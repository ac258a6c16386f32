add_executable(ckpt-restart-tests
  choice_test.cpp
  damage_test.cpp
  group_test.cpp
  history_test.cpp
  mask_test.cpp
  schedule_test.cpp
  selection_test.cpp
  store_test.cpp)
target_include_directories(ckpt-restart-tests PRIVATE ${PROJECT_SOURCE_DIR}/ckpt-runtime)
target_link_libraries(ckpt-restart-tests PRIVATE
  ckpt_restart_checked ckpt_static ckpt_headers ckpt_warnings GTest::gtest_main)
# Most of the time for each file would go on GoogleTest's headers.
target_precompile_headers(ckpt-restart-tests PRIVATE <filesystem> <fstream> <gtest/gtest.h> <random>)
# They compile in half the time, and the library is still optimised.
target_compile_options(ckpt-restart-tests PRIVATE -O0 -UNDEBUG)
gtest_discover_tests(ckpt-restart-tests TEST_PREFIX restart/unit/ DISCOVERY_TIMEOUT 60
  PROPERTIES TIMEOUT 300) # Some fail by hanging.
