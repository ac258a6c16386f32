target_sources(CkptPasses PRIVATE
  census.cpp
  divergence.cpp
  register.cpp
  tag.cpp
  uniformity.cpp)
