set(sources
  predict_load.c
  predict_return.c
  recover.c
  rewind.c
  speculative_loop.cpp
  transaction.cpp
  transfer.c)

add_custom_target(ckpt-examples)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  ckpt_add_program(${name} ${source} FLAGS -lm DEPENDS ownership.h prediction.h)
  add_dependencies(ckpt-examples ckpt-program-${name})
endforeach()

ckpt_lint_only(ckpt_examples_lint ${sources})
