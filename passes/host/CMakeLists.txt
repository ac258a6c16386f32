target_sources(CkptPasses PRIVATE
  entry.cpp
  executor.cpp
  retarget.cpp
  unmask.cpp)
