// ckpt-clang-scan-deps. CMake finds this beside ckpt-c++, and has it scan C++20
// files for modules. The scanner reads the compiler's command line itself, so
// it must be given Clang's.

#include "clang_plan.h"
#include "process.h"
#include "response_files.h"

#include <cstdio>

using namespace ckpt::driver;

int main(int argc, char **argv) try {
  Arguments words(argv + 1, argv + argc);
  auto dashes = std::find(words.begin(), words.end(), "--");
  Arguments command = {CKPT_LLVM_TOOLS "/clang-scan-deps"};
  append(command, {words.begin(), dashes});
  if (words.end() - dashes > 1) {
    auto self = std::filesystem::canonical("/proc/self/exe");
    append(command, {"--", Clang, "-D__CKPT__"});
    append(command, forHeadersUnder(self.parent_path().parent_path()));
    append(command,
           withoutOwnOptions(exposeOwnOptions({dashes + 2, words.end()})));
  }
  become(command);
} catch (const std::exception &error) {
  std::fprintf(stderr, CKPT_DRIVER ": error: %s\n", error.what());
  return 1;
}
