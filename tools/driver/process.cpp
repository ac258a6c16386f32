#include "process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace ckpt::driver {

static std::vector<char *> pointersTo(Arguments &command) {
  std::vector<char *> pointers;
  for (std::string &word : command)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] static void cannotRun(const Arguments &command, int error) {
  throw std::system_error(error, std::generic_category(),
                          "cannot run " + command.front());
}

static pid_t start(Arguments &command,
                   const posix_spawn_file_actions_t *actions) {
  pid_t child = 0;
  if (int error = posix_spawnp(&child, command.front().c_str(), actions,
                               nullptr, pointersTo(command).data(), environ))
    cannotRun(command, error);
  return child;
}

int run(Arguments command) {
  int status = 0;
  if (waitpid(start(command, nullptr), &status, 0) < 0)
    cannotRun(command, errno);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string outputOf(Arguments command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    cannotRun(command, errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  pid_t child = start(command, &actions);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  char chunk[BUFSIZ];
  for (ssize_t size; (size = read(ends[0], chunk, sizeof chunk)) > 0;)
    output.append(chunk, size);
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return output;
}

void become(Arguments command) {
  execv(command.front().c_str(), pointersTo(command).data());
  cannotRun(command, errno);
}

} // namespace ckpt::driver
