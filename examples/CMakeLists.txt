set(sources
  predict_load.c
  predict_return.c
  recover.c
  rewind.c
  speculative_loop.cpp
  transaction.cpp
  transfer.c)

foreach(source ${sources})
  cmake_path(GET source STEM name)
  set(driver ${CKPT_CC})
  if(source MATCHES "[.]cpp$")
    set(driver ${CKPT_CXX})
  endif()
  add_custom_command(OUTPUT ${name}
    COMMAND ${driver} -O2 -Wall -Wextra $<$<BOOL:${CKPT_WERROR}>:-Werror>
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -lm -o ${name}
    DEPENDS ${source} ownership.h prediction.h ${CKPT_TOOLCHAIN}
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND programs ${name})
endforeach()
add_custom_target(ckpt-examples ALL DEPENDS ${programs})

ckpt_lint_only(ckpt_examples_lint ${sources})
