# A library that refers to Clang's symbols does not load in opt, so the pragma
# has one of its own. Those symbols come from the Clang that loads it.
add_library(CkptPragma MODULE chevrons.cpp clauses.cpp launch_check.cpp pragma.cpp
  separable.cpp shared_objects.cpp)
target_link_libraries(CkptPragma PRIVATE ckpt_llvm ckpt_warnings)
# Parsing Clang's headers is nearly all the time that each file takes.
set_target_properties(CkptPragma PROPERTIES UNITY_BUILD ON)
ckpt_link_headers(include/ckpt)

install(TARGETS CkptPragma DESTINATION lib)
install(DIRECTORY include/ckpt DESTINATION include)
