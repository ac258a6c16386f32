// ckpt-cc and ckpt-c++: Clang, with the ckpt passes, headers and runtime.

#include "command.h"
#include "device_link.h"
#include "process.h"
#include "response_files.h"
#include "unknown_calls.h"

#include <cstdio>
#include <unistd.h>

using namespace ckpt::driver;

static void printHelp() {
  std::puts(
      "usage: " CKPT_DRIVER " [--ckpt-OPTION...] [CLANG ARGUMENT...]\n"
      "\n"
      "Runs Clang with the ckpt passes, headers and runtime.\n"
      "\n"
      "Regions:\n"
      "  --ckpt-passes=LIST   the optimisations to run: none, or some of\n"
      "                       inline,hoist,aggregate,rbe (default: all)\n"
      "  --ckpt-effects=FILE  a table of what library functions write\n"
      "  --ckpt-list-unknown  list the calls after which a rollback aborts\n"
      "  --ckpt-verify        check each rollback against a snapshot (slow)\n"
      "  --ckpt-rewind        let gdb go back to the start of a region\n"
      "  -Rpass=ckpt          report each optimisation of a backup\n"
      "  -Rpass-missed=ckpt   report each that was not possible, and why\n"
      "\n"
      "CUDA files:\n"
      "  --ckpt-gpu=cuda|host run kernels on a GPU (default) or the CPU\n"
      "  --ckpt-inject        build for the fault campaigns of 'ckpt inject'\n"
      "  --ckpt-plan=FILE     guard the kernels that 'ckpt plan' chose\n"
      "  --ckpt-log=all|none  let all kernels, or none, log their own stores\n"
      "  --ckpt-gpu-remarks   say what is guarded, and what is backed up\n"
      "  --ckpt-census        count uniform and affine values, on the CPU\n"
      "\n"
      "Restart files:\n"
      "  --ckpt-analyze       find the critical elements, and write them to\n"
      "                       the file that CKPT_MASK names at exit\n"
      "\n"
      "The exit status is Clang's, or 1 for a wrong --ckpt-OPTION.\n"
      "For Clang's own options, run " CKPT_CLANG " --help.");
}

[[noreturn]] static void becomeClang(Arguments arguments) {
  arguments.insert(arguments.begin(), CKPT_CLANG);
  std::vector<char *> pointers;
  for (std::string &argument : arguments)
    pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  std::perror(CKPT_DRIVER ": error: cannot run " CKPT_CLANG);
  _exit(1);
}

/// Returns the exit status.
static int runClang(Arguments arguments) {
  arguments.insert(arguments.begin(), CKPT_CLANG);
  return run(arguments);
}

int main(int argc, char **argv) try {
  Arguments user = exposeOwnOptions(Arguments(argv + 1, argv + argc));
  if (user == Arguments{"--help"}) {
    printHelp();
    return 0;
  }
  if (user == Arguments{"--version"})
    std::puts(CKPT_DRIVER " " CKPT_VERSION ", running");

  auto self = std::filesystem::canonical("/proc/self/exe");
  std::fflush(stdout);
  Scratch scratch;
  if (int status = linkDeviceCode(user, self, scratch))
    return status;
  std::vector<Arguments> commands =
      clangCommands(user, self.parent_path().parent_path(), scratch);
  Job job(user);
  bool listsUnknown = job.links() && std::count(user.begin(), user.end(),
                                                "--ckpt-list-unknown") > 0;
  if (commands.size() == 1 && !listsUnknown && scratch.isEmpty())
    becomeClang(commands.front());
  for (const Arguments &command : commands)
    if (int status = runClang(command))
      return status;
  if (listsUnknown)
    listUnknownCalls(job);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, CKPT_DRIVER ": error: %s\n", error.what());
  return 1;
}
