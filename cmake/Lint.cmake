# Lists sources that only the drivers compile in compile_commands.json, so that
# clang-tidy sees them. The target is never built.
function(ckpt_lint_only target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${target} PRIVATE ckpt_headers)
endfunction()
