set(sources conjugate_gradient.cpp integer_sort.c multigrid.c stencil.c)

# Each is built twice: NAME saves with a mask, and NAME-analysed writes it.
add_custom_target(ckpt-restart-examples)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  ckpt_add_program(${name} ${source} FLAGS -lm DEPENDS job.h)
  ckpt_add_program(${name}-analysed ${source} FLAGS --ckpt-analyze -lm DEPENDS job.h)
  add_dependencies(ckpt-restart-examples ckpt-program-${name} ckpt-program-${name}-analysed)
endforeach()

ckpt_lint_only(ckpt_restart_examples_lint ${sources})
