target_sources(ckpt-tool PRIVATE faults_page.cpp)
