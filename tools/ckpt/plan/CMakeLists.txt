target_sources(ckpt-tool PRIVATE faults_page.cpp frontier.cpp plan.cpp)
