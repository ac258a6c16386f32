// What Clang's own driver would do with a command line. It has far too many
// options, aliases and defaults for another program to parse them again.
#ifndef CKPT_TOOLS_DRIVER_CLANG_PLAN_H
#define CKPT_TOOLS_DRIVER_CLANG_PLAN_H

#include "arguments.h"

namespace ckpt::driver {

/// The path of the Clang that this driver runs.
extern const char *const Clang;

struct ClangPlan {
  /// Runs `clang -###`. The plan is empty if \p arguments are wrong, or only
  /// ask a question.
  explicit ClangPlan(const Arguments &arguments);

  /// The target's triple.
  std::string target;
  /// The runs of the compiler proper and of its assembler. The last word of
  /// each is its input.
  std::vector<Arguments> compilations;
  /// The run of the linker, or nothing.
  Arguments link;
};

} // namespace ckpt::driver

#endif
