// ckpt-cc and ckpt-c++: Clang, with the ckpt passes, headers and runtime.

#include "cache_keys.h"
#include "command.h"
#include "device_link.h"
#include "process.h"
#include "response_files.h"
#include "runtime.h"
#include "unknown_calls.h"

#include <cstdio>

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
      "  --ckpt-regions-where-used\n"
      "                       give no clones to a file that has no region\n"
      "  -Rpass=ckpt          report each optimisation of a backup\n"
      "  -Rpass-missed=ckpt   report each that was not possible, and why\n"
      "\n"
      "CUDA files:\n"
      "  --ckpt-gpu=cuda|host run kernels on a GPU (default) or the CPU\n"
      "  --ckpt-inject        build for the fault campaigns of 'ckpt inject'\n"
      "  --ckpt-plan=FILE     guard the kernels that 'ckpt plan' chose\n"
      "  --ckpt-log=WHICH     the kernels that may log their own stores:\n"
      "                       guarded (default), all or none\n"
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

static Arguments withClang(Arguments arguments) {
  arguments.insert(arguments.begin(), Clang);
  return arguments;
}

/// Build tools take the first version in the banner for the compiler's.
static int printVersion() {
  int status = run({Clang, "--version"});
  std::puts(CKPT_DRIVER " " CKPT_VERSION);
  return status;
}

int main(int argc, char **argv) try {
  Arguments user = exposeOwnOptions(Arguments(argv + 1, argv + argc));
  if (user == Arguments{"--help"}) {
    printHelp();
    return 0;
  }
  if (user == Arguments{"--version"})
    return printVersion();
  // These name a tool inside Clang, and are not for its driver.
  if (!user.empty() && after("-cc1", user.front()))
    become(withClang(user));

  auto self = std::filesystem::canonical("/proc/self/exe");
  auto prefix = self.parent_path().parent_path();
  Scratch scratch;
  if (int status = linkDeviceCode(user, self, scratch))
    return status;
  Job job(user);
  std::vector<Arguments> commands = clangCommands(user, job, prefix, scratch);

  bool listsUnknown = job.links() && contains(user, "--ckpt-list-unknown");
  bool lacksRuntime = job.links() && !runtimeFolder(job, prefix);
  Arguments preprocessed = job.preprocessedFiles();
  std::string keys = preprocessed.empty() ? "" : cacheKeys(user);
  if (commands.size() == 1 && scratch.isEmpty() && !listsUnknown &&
      !lacksRuntime && keys.empty())
    become(withClang(commands.back()));

  for (const Arguments &command : commands)
    if (int status = run(withClang(command))) {
      if (lacksRuntime)
        std::fprintf(stderr, CKPT_DRIVER ": note: ckpt has no runtime for %s\n",
                     job.target().c_str());
      return status;
    }
  if (listsUnknown)
    listUnknownCalls(job);
  for (const std::string &output : preprocessed)
    appendKeys(keys, output);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, CKPT_DRIVER ": error: %s\n", error.what());
  return 1;
}
