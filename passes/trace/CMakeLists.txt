target_sources(CkptPasses PRIVATE register.cpp)
