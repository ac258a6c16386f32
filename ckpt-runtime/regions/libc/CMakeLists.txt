# The functions that the tables in passes/regions/effects name.
target_sources(ckpt_runtime_objects PRIVATE
  blas.cpp
  calendar.cpp
  callbacks.cpp
  console.cpp
  input.cpp
  multibyte.cpp
  paths.cpp
  printf.cpp
  random.cpp
  scanf.cpp
  sizes.cpp
  strings.cpp
  threads.cpp)
