target_sources(CkptPasses PRIVATE
  calls.cpp
  globals.cpp
  labels.cpp
  library.cpp
  locals.cpp
  origins.cpp
  overrides.cpp
  trace.cpp
  values.cpp)
