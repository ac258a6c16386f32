target_link_libraries(ckpt-tool PRIVATE ckpt_restart_format)
target_sources(ckpt-tool PRIVATE inspect.cpp npy.cpp survey.cpp verify.cpp)
