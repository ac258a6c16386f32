set(sources transfer.c)

foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}
    COMMAND ${CKPT_CC} -O2 -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror>
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}
    DEPENDS ${source} ${CKPT_TOOLCHAIN}
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND programs ${name})
endforeach()
add_custom_target(ckpt-examples ALL DEPENDS ${programs})

ckpt_lint_only(ckpt_examples_lint ${sources})
