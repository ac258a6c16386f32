#include "lto.h"

#include <cstdlib>

namespace ckpt::driver {

namespace fs = std::filesystem;

/// Whether the linker is the lld of the LLVM that the plugin was built for. It
/// takes bitcode without -flto, and another version may lack the option.
static bool linksWithOwnLld(const Job &job) {
  std::error_code absent;
  return fs::equivalent(job.linker(), CKPT_LLVM_TOOLS "/ld.lld", absent);
}

static void prependToVariable(const char *name, std::string value) {
  if (const char *old = std::getenv(name); old && *old)
    value += std::string(":") + old;
  setenv(name, value.c_str(), /*replace=*/1);
}

Arguments loadPluginAtLink(const Job &job, const fs::path &prefix) {
  Arguments arguments;
  if (linksWithOwnLld(job)) {
    arguments.push_back("--load-pass-plugin=" +
                        (prefix / "lib/libCkptPasses.so").string());
  } else if (job.linksWithLto()) {
    // LD_PRELOAD cannot hold a path that has a space.
    prependToVariable("LD_LIBRARY_PATH", prefix / "lib/ckpt");
    prependToVariable("LD_PRELOAD", "libCkptGoldHook.so");
  } else {
    return {};
  }
  // At level 0, ThinLTO runs no plugin's passes.
  if (job.linksUnoptimized())
    arguments.emplace_back("-plugin-opt=O1");
  return optional(forLinker(arguments));
}

} // namespace ckpt::driver
