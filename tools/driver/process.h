// Runs other programs. The first word of a command is the program's path.
#ifndef CKPT_TOOLS_DRIVER_PROCESS_H
#define CKPT_TOOLS_DRIVER_PROCESS_H

#include "arguments.h"

#include <spawn.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace ckpt::driver {

/// Returns the exit status, as a shell gives it.
inline int run(Arguments command) {
  std::vector<char *> pointers;
  for (std::string &word : command)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (int error = posix_spawnp(&child, pointers[0], nullptr, nullptr,
                               pointers.data(), environ);
      error || waitpid(child, &status, 0) < 0)
    throw std::system_error(error ? error : errno, std::generic_category(),
                            "cannot run " + command.front());
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

} // namespace ckpt::driver

#endif
