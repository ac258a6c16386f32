#include "command.h"

#include "closed.h"
#include "gpu.h"
#include "lto.h"
#include "runtime.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace ckpt::driver {
namespace {

namespace fs = std::filesystem;

/// Validates a list of passes, which may also be given by their full names.
std::string checkedPassList(const std::string &list) {
  if (list == "none")
    return list;
  std::string checked = "none";
  for (std::string name : splitAtCommas(list)) {
    name = after("ckpt-", name).value_or(name);
    checked += "," + name;
    if (!isOneOf(name, {"inline", "hoist", "aggregate", "rbe"}))
      throw std::runtime_error(
          "unknown optimisation '" + name +
          "' in --ckpt-passes; give 'none', or some of inline, hoist, "
          "aggregate and rbe");
  }
  return checked;
}

/// An option that names a file which the passes read, and so -MD should list.
Arguments inputOption(const std::string &option, const std::string &path) {
  Arguments arguments = pluginOption(option + path);
  append(arguments, {"-Xclang", "-fdepfile-entry=" + path});
  return arguments;
}

Arguments translate(const std::string &option) {
  if (std::optional<std::string> list = after("--ckpt-passes=", option))
    return pluginOption("-ckpt-passes=" + checkedPassList(*list));
  if (std::optional<std::string> path = after("--ckpt-effects=", option))
    return inputOption("-ckpt-effects=", *path);
  if (std::optional<std::string> path = after("--ckpt-plan=", option))
    return inputOption("-ckpt-plan=", *path);
  if (isOneOf(option,
              {"--ckpt-analyze", "--ckpt-census", "--ckpt-list-unknown",
               "--ckpt-regions-where-used", "--ckpt-rewind", "--ckpt-verify"}))
    return pluginOption(option.substr(1));
  if (option == "--ckpt-gpu-remarks")
    return {"-Rpass=^ckpt-(redundant|footprint|log)$",
            "-Rpass-missed=^ckpt-(footprint|log)$"};
  if (isOneOf(option, {"--ckpt-effects", "--ckpt-gpu", "--ckpt-log",
                       "--ckpt-passes", "--ckpt-plan"}))
    throw std::runtime_error("'" + option + "' needs a value, after '='");
  throw std::runtime_error("unknown option '" + option + "'; see --help");
}

Arguments compileArguments(const fs::path &prefix) {
  std::string plugin = prefix / "lib/libCkptPasses.so";
  // With -load too, the plugin's options are known before -mllvm is parsed.
  Arguments arguments = {"-fpass-plugin=" + plugin, "-Xclang", "-load",
                         "-Xclang", plugin};
  append(arguments, pluginOption("-ckpt-weak-runtime"));
  append(arguments, splitAtCommas(CKPT_FRONT_END_FLAGS));
  append(arguments, forHeadersUnder(prefix));
  return arguments;
}

Arguments verifyArguments(const Job &job, const fs::path &lib) {
  if (!job.allocatorOption().empty())
    throw std::runtime_error(
        "--ckpt-verify watches the allocator, so it cannot be used with " +
        job.allocatorOption());
  if (!job.links() || job.makesSharedLibrary())
    return {};
  return {"-Wl,--push-state,--whole-archive", "-Xlinker",
          lib / "libckpt_verify.a", "-Wl,--pop-state"};
}

/// An executable holds the tracer, for its libraries too.
void addTracer(const Job &job, const fs::path &lib, Arguments &added,
               Arguments &passed) {
  // The tracer names the locals that nobody has protected.
  append(added, Arguments{"-fno-discard-value-names"});
  if (!job.links() || job.makesSharedLibrary())
    return;
  append(added, forLinker({"--push-state", "--whole-archive",
                           lib / "libckpt_trace.a", "--pop-state"}));
  append(passed, optional(forLinker({"-lstdc++", "-lm"})));
}

/// Appends the inputs that follow "--" in a form that options may follow.
void appendInputs(Arguments &to, const Arguments &inputs) {
  for (const std::string &input : inputs)
    to.push_back(input.size() > 1 && input[0] == '-' ? "./" + input : input);
}

} // namespace

std::vector<Arguments> clangCommands(const Arguments &user, const Job &job,
                                     const fs::path &prefix, Scratch &scratch) {
  Gpu gpu(prefix);
  Arguments added = compileArguments(prefix), passed;
  auto inputsOnly = std::find(user.begin(), user.end(), "--");
  for (auto argument = user.begin(); argument != inputsOnly; ++argument) {
    if (gpu.take(*argument))
      continue;
    if (after("--ckpt-", *argument))
      append(added, translate(*argument));
    else
      passed.push_back(*argument);
  }
  if (inputsOnly != user.end())
    appendInputs(passed, {inputsOnly + 1, user.end()});

  std::optional<fs::path> runtime = runtimeFolder(job, prefix);
  fs::path lib = runtime.value_or(prefix / "lib");
  auto isGiven = [&](const char *option) {
    return std::find(user.begin(), inputsOnly, option) != inputsOnly;
  };
  if (isGiven("--ckpt-verify") && isGiven("--ckpt-analyze"))
    throw std::runtime_error("--ckpt-verify would check the tracer's memory, "
                             "so it cannot be used with --ckpt-analyze");
  if (isGiven("--ckpt-verify"))
    append(added, verifyArguments(job, lib));
  if (job.usesLibcxx())
    append(added, pluginOption("-ckpt-libstdcxx=false"));
  // The log is a real thread-local variable, so such code cannot reach it.
  if (job.emulatesThreadLocals())
    append(added, pluginOption("-ckpt-regions-where-used"));
  // A link with -flto may drop unused sections though nobody has asked for it.
  if (job.compilesForLto())
    append(added, pluginOption("-ckpt-retain-used"));
  if (job.defersToLink() && !isGiven("--ckpt-analyze"))
    append(added, pluginOption("-ckpt-defer-to-link"));

  std::vector<Arguments> commands = gpu.prepare(job, scratch, added, passed);
  if (job.links() && runtime) {
    // The runtimes of these tools find functions by name.
    bool isClosed = !isGiven("--ckpt-analyze") && !isGiven("--ckpt-inject") &&
                    prunesClosedProgram(job);
    append(added, runtimeArguments(job, lib, isClosed));
    // A linker takes from an archive only what an earlier input needs.
    append(passed, optional(gpu.libraries(job)));
    append(passed, optional(forLinker({lib / "libckpt.a"})));
  }
  if (job.runsLinker())
    append(passed, loadPluginAtLink(job, prefix));
  if (isGiven("--ckpt-analyze"))
    addTracer(job, lib, added, passed);
  append(commands.emplace_back(optional(added)), passed);
  return commands;
}

} // namespace ckpt::driver
