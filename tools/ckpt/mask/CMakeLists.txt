target_sources(ckpt-tool PRIVATE mask_page.cpp)
