target_sources(ckpt-tool PRIVATE
  comparison.cpp mask.cpp mask_page.cpp masks.cpp picture.cpp restarts.cpp validate.cpp)
