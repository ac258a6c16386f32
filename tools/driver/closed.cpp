#include "closed.h"

#include "link_inputs.h"

namespace ckpt::driver {
namespace {

bool dropsUnusedCode(const Job &job) {
  bool drops = job.linksWithLto();
  for (const std::string &option : job.linkArguments())
    if (isOneOf(withoutDashes(option), {"gc-sections", "no-gc-sections"}))
      drops = withoutDashes(option) == "gc-sections";
  return drops;
}

/// Whether \p option exports functions, binds a name to another function, or
/// brings options that the driver does not see.
bool opensProgram(const std::string &option) {
  std::string name = withoutDashes(option);
  for (const char *prefix : {"export-dynamic", "dynamic-list", "wrap", "defsym",
                             "script", "T", "lckpt"})
    if (after(prefix, name))
      return true;
  return name == "E" || after("@", option);
}

/// The system's libraries are taken not to have been built with ckpt.
bool mayLoadRegions(const std::filesystem::path &input) {
  return isSharedLibrary(input) || mentions(input, {"dlopen", "dlmopen"});
}

} // namespace

bool prunesClosedProgram(const Job &job) {
  const Arguments &arguments = job.linkArguments();
  if (!job.links() || job.makesSharedLibrary() || !dropsUnusedCode(job) ||
      std::any_of(arguments.begin(), arguments.end(), opensProgram))
    return false;
  std::vector<std::filesystem::path> inputs = ownInputs(job);
  return std::none_of(inputs.begin(), inputs.end(), mayLoadRegions);
}

} // namespace ckpt::driver
