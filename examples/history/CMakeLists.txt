set(sources editor.cpp netcode.c time_warp.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  ckpt_add_program(${name} ${source})
  add_dependencies(ckpt-examples ckpt-program-${name})
endforeach()

ckpt_lint_only(ckpt_history_examples_lint ${sources})
