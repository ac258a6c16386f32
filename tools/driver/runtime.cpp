#include "runtime.h"

namespace ckpt::driver {

namespace fs = std::filesystem;

std::optional<fs::path> runtimeFolder(const Job &job, const fs::path &prefix) {
  const std::string &triple = job.target();
  size_t system = triple.find("-linux");
  if (system == std::string::npos ||
      !isOneOf(triple.substr(system), {"-linux", "-linux-gnu"}))
    return std::nullopt;
  std::string processor = triple.substr(0, triple.find('-'));
  if (isOneOf(processor, {"amd64", "arm64"}))
    processor = processor == "amd64" ? "x86_64" : "aarch64";
  fs::path lib = prefix / "lib";
  if (processor != CKPT_PROCESSOR)
    lib /= processor + "-linux-gnu";
  if (std::error_code absent; !fs::exists(lib / "libckpt.a", absent))
    return std::nullopt;
  return lib;
}

/// An executable holds all of the runtime and exports it, which overrides the
/// copy that shared libraries bring. A closed program keeps it to itself, and
/// stops if such a library is loaded. The runtime needs the system's libraries,
/// so a link without them takes only what its regions ask for.
Arguments runtimeArguments(const Job &job, const fs::path &lib, bool isClosed) {
  if (job.makesSharedLibrary() && job.refusesSharedLibraries())
    return {};
  if (job.makesSharedLibrary())
    return forLinker({"--push-state",
                      job.linksLibc() ? "--no-as-needed" : "--as-needed",
                      lib / "libckpt.so", "--pop-state", "-rpath", lib});
  if (!job.linksDefaultLibraries())
    return {};
  Arguments arguments = {"--push-state", "--whole-archive",
                         lib / "libckpt_core.a", "--pop-state"};
  // A static program has no loader to bind what it exports.
  if (!job.linksStatically())
    append(arguments, {"--dynamic-list", lib / "ckpt" /
                                             (isClosed ? "closed_exports.list"
                                                       : "exports.list")});
  if (isClosed)
    append(arguments, {"--gc-sections", "-u", "__ckpt_closed_program"});
  // Without this, lld would drop sections that LTO alone leaves to a program.
  if (isClosed && job.linksWithLto() &&
      fs::path(job.linker()).filename().native().find("lld") !=
          std::string::npos)
    append(arguments, {"-z", "nostart-stop-gc"});
  return forLinker(arguments);
}

} // namespace ckpt::driver
