set(sources conjugate_gradient.cpp integer_sort.c multigrid.c stencil.c)

# Each is built twice: NAME saves with a mask, and NAME-analysed writes it.
foreach(source ${sources})
  cmake_path(GET source STEM name)
  set(driver ${CKPT_CC})
  if(source MATCHES "[.]cpp$")
    set(driver ${CKPT_CXX})
  endif()
  set(compile ${driver} -O2 -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror>
    ${CMAKE_CURRENT_SOURCE_DIR}/${source} -lm)
  add_custom_command(OUTPUT ${name} ${name}-analysed
    COMMAND ${compile} -o ${name}
    COMMAND ${compile} --ckpt-analyze -o ${name}-analysed
    DEPENDS ${source} job.h ${CKPT_TOOLCHAIN}
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND programs ${name})
endforeach()
add_custom_target(ckpt-restart-examples ALL DEPENDS ${programs})

ckpt_lint_only(ckpt_restart_examples_lint ${sources})
