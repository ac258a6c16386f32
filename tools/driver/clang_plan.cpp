#include "clang_plan.h"

#include "process.h"

#include <iomanip>

namespace ckpt::driver {

/// Only a linker is given this, so it shows which command is the link.
constexpr const char *LinkMark = "-L/ckpt-finds-the-link";

/// Reads the quoted words on the rest of the line.
static Arguments readCommand(std::istream &text) {
  Arguments command;
  while (text.get() == ' ')
    text >> std::quoted(command.emplace_back());
  return command;
}

ClangPlan::ClangPlan(const Arguments &arguments) {
  Arguments question = {Clang, "-###", LinkMark,
                        // The CUDA toolkit has not been named yet.
                        "-nogpuinc", "-nogpulib", "--no-cuda-version-check"};
  append(question, arguments);
  std::istringstream text(outputOf(question));
  for (std::string line; text.peek() != EOF;) {
    std::streampos start = text.tellg();
    std::getline(text, line);
    target = after("Target: ", line).value_or(target);
    if (!after(" \"", line))
      continue;
    // A word may have a line break in it.
    Arguments command = readCommand(text.seekg(start));
    if (command.size() > 1 && isOneOf(command[1], {"-cc1", "-cc1as"}))
      compilations.push_back(command);
    else if (contains(command, LinkMark))
      link = command;
  }
}

} // namespace ckpt::driver
