add_executable(restart_bench restart_bench.cpp)
target_link_libraries(restart_bench PRIVATE ckpt_static ckpt_headers ckpt_warnings)

if(TARGET ckpt_mpi)
  add_executable(restart_ranks ranks.c)
  target_link_libraries(restart_ranks PRIVATE ckpt_mpi ckpt_static ckpt_warnings)
endif()
