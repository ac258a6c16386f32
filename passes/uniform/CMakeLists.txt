target_sources(CkptPasses PRIVATE
  census.cpp
  divergence.cpp
  footprint.cpp
  formulas.cpp
  register.cpp
  tag.cpp
  uniformity.cpp)
