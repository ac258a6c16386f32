target_sources(CkptPasses PRIVATE register.cpp sites.cpp)
file(CONFIGURE OUTPUT toolkit.inc CONTENT "\"@CKPT_CUDA_ROOT@/\"\n" @ONLY)
