add_library(ckpt_trace STATIC
  budget.cpp
  calls.cpp
  code.cpp
  escape.cpp
  hooks.cpp
  library.cpp
  math.cpp
  memory.cpp
  messages.cpp
  mpi.cpp
  overrides.cpp
  results.cpp
  settings.cpp
  shadow.cpp
  tape.cpp
  threads.cpp
  tracer.cpp
  unprotected.cpp
  variables.cpp)
target_include_directories(ckpt_trace PRIVATE ..)
target_link_libraries(ckpt_trace PRIVATE ckpt_headers ckpt_warnings)
target_compile_options(ckpt_trace PRIVATE
  -fno-exceptions -fno-rtti -fno-semantic-interposition)
ckpt_compile_by_folder(ckpt_trace)
install(TARGETS ckpt_trace DESTINATION ${CKPT_LIB})
