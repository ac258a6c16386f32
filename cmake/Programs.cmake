# ckpt_add_program(OUTPUT SOURCE [COMPILER path] [FLAGS flag...] [DEPENDS item...])
#
# Builds one of this project's examples or benchmarks with -O2. CMake cannot use a
# compiler that it is still building, so this is a custom command. The compiler is
# by default the driver for SOURCE's language.
function(ckpt_add_program output source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" COMPILER "FLAGS;DEPENDS")
  if(NOT arg_COMPILER)
    set(arg_COMPILER ${CKPT_CXX})
    if(source MATCHES "[.]c$")
      set(arg_COMPILER ${CKPT_CC})
    endif()
    list(APPEND arg_DEPENDS ${CKPT_TOOLCHAIN})
  endif()
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output FILENAME name)
  add_custom_command(OUTPUT ${output}
    COMMAND ${arg_COMPILER} -O2 $<TARGET_PROPERTY:ckpt_warnings,INTERFACE_COMPILE_OPTIONS>
            ${source} ${arg_FLAGS} -o ${output}
    DEPENDS ${source} ${arg_DEPENDS}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(ckpt-program-${name} ALL DEPENDS ${output})
endfunction()
