#include "command.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace ckpt::driver {
namespace {

namespace fs = std::filesystem;

bool isOneOf(std::string_view word,
             std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

std::optional<std::string> after(std::string_view prefix,
                                 const std::string &word) {
  if (word.compare(0, prefix.size(), prefix) != 0)
    return std::nullopt;
  return word.substr(prefix.size());
}

void append(Arguments &to, const Arguments &more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// What Clang has been asked to make, as far as the runtime is concerned.
class Job {
public:
  explicit Job(const Arguments &arguments) {
    for (const std::string &argument : arguments)
      scan(argument);
  }

  bool links() const {
    return hasInput && !stopsEarly && pendingOption.empty();
  }
  bool makesSharedLibrary() const { return shared; }
  bool usesLibcxx() const { return library == "libc++"; }

private:
  void scan(const std::string &word) {
    std::string option = std::move(pendingOption);
    pendingOption.clear();
    if (option == "-x")
      language = word;
    else if (!option.empty())
      return;
    else if (isOneOf(word, {"-o", "-x", "-I", "-D", "-U", "-L", "-MF", "-MT",
                            "-MQ", "-include", "-isystem", "-target", "-Xclang",
                            "-Xlinker", "-Xassembler", "-mllvm"}))
      pendingOption = word;
    else if (isOneOf(word, {"-c", "-S", "-E", "-M", "-MM", "-r", "--precompile",
                            "-fsyntax-only", "--analyze"}))
      stopsEarly = true;
    else if (isOneOf(word, {"-shared", "--shared"}))
      shared = true;
    else if (std::optional<std::string> name = after("-x", word))
      language = *name;
    else if (std::optional<std::string> name = after("-stdlib=", word))
      library = *name;
    else if (std::optional<std::string> path = after("@", word))
      scanResponseFile(*path);
    else if (word == "-" || after("-l", word) || after("-Wl,", word) ||
             !after("-", word))
      hasInput |= !isHeader(word);
  }

  void scanResponseFile(const std::string &path) {
    // Clang reports a file that includes itself.
    if (++responseFiles > 100)
      return;
    std::ifstream file(path);
    for (std::string word; file >> std::quoted(word);)
      scan(word);
  }

  bool isHeader(const std::string &input) const {
    if (language != "none")
      return language.find("header") != std::string::npos;
    return isOneOf(fs::path(input).extension().native(),
                   {".h", ".hh", ".hpp", ".hxx", ".H"});
  }

  std::string pendingOption, library, language = "none";
  bool hasInput = false, stopsEarly = false, shared = false;
  int responseFiles = 0;
};

/// Takes the passes by their full names too.
std::string checkedPassList(const std::string &list) {
  if (list == "none")
    return list;
  std::string checked = "none";
  std::istringstream names(list + ",");
  for (std::string name; std::getline(names, name, ',');) {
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

Arguments pluginOption(const std::string &option) {
  return {"-Xclang", "-mllvm", "-Xclang", option};
}

Arguments translate(const std::string &option) {
  if (std::optional<std::string> list = after("--ckpt-passes=", option))
    return pluginOption("-ckpt-passes=" + checkedPassList(*list));
  if (std::optional<std::string> path = after("--ckpt-effects=", option))
    return pluginOption("-ckpt-effects=" + *path);
  if (option == "--ckpt-verify")
    return pluginOption("-ckpt-verify");
  throw std::runtime_error("unknown option '" + option + "'; see --help");
}

Arguments compileArguments(const fs::path &prefix) {
  std::string plugin = prefix / "lib/libCkptPasses.so";
  return {"-fpass-plugin=" + plugin,
          // Loading it this way too makes its options known in time.
          "-Xclang", "-load", "-Xclang", plugin,
          // This makes Clang track source lines without -g, for the passes'
          // error messages. It writes no record and changes no output.
          "-Xclang", "-opt-record-format", "-Xclang", "yaml",
          // Despite its name, this only keeps lifetime markers at -O0, which
          // show where each local is declared.
          "-Xclang", "-fsanitize-address-use-after-scope", "-isystem",
          prefix / "include"};
}

/// A process must have one runtime. An executable holds all of it and exports
/// it, which overrides the copy that shared libraries bring.
Arguments linkArguments(const Job &job, const fs::path &prefix) {
  fs::path lib = prefix / "lib";
  Arguments forLinker =
      job.makesSharedLibrary()
          ? Arguments{"--push-state", "--no-as-needed", lib / "libckpt.so",
                      "--pop-state",  "-rpath",         lib}
          : Arguments{"--push-state",         "--whole-archive",
                      lib / "libckpt_core.a", "--pop-state",
                      "--dynamic-list",       lib / "ckpt/exports.list"};
  Arguments arguments;
  for (const std::string &argument : forLinker)
    append(arguments, {"-Xlinker", argument});
  return arguments;
}

Arguments verifyArguments(const Job &job, const Arguments &passed,
                          const fs::path &prefix) {
  for (const std::string &argument : passed)
    if (argument == "-static" ||
        (after("-fsanitize=", argument) && argument != "-fsanitize=undefined"))
      throw std::runtime_error(
          "--ckpt-verify watches the allocator, so it cannot be used with " +
          argument);
  if (!job.links() || job.makesSharedLibrary())
    return {};
  return {"-Wl,--push-state,--whole-archive", "-Xlinker",
          prefix / "lib/libckpt_verify.a", "-Wl,--pop-state"};
}

/// Appends the inputs that follow "--" in a form that options may follow.
void appendInputs(Arguments &to, const Arguments &inputs) {
  for (const std::string &input : inputs)
    to.push_back(input.size() > 1 && input[0] == '-' ? "./" + input : input);
}

} // namespace

Arguments clangArguments(const Arguments &user, const fs::path &prefix) {
  Arguments added = compileArguments(prefix), passed;
  auto inputsOnly = std::find(user.begin(), user.end(), "--");
  for (auto argument = user.begin(); argument != inputsOnly; ++argument) {
    if (after("--ckpt-", *argument))
      append(added, translate(*argument));
    else
      passed.push_back(*argument);
  }
  if (inputsOnly != user.end())
    appendInputs(passed, {inputsOnly + 1, user.end()});

  Job job(passed);
  if (std::find(user.begin(), inputsOnly, "--ckpt-verify") != inputsOnly)
    append(added, verifyArguments(job, passed, prefix));
  if (job.usesLibcxx())
    append(added, pluginOption("-ckpt-libstdcxx=false"));
  if (job.links()) {
    append(added, linkArguments(job, prefix));
    // The twins of libstdc++ are taken only if an input before this wants them.
    append(passed, {"--start-no-unused-arguments", "-Xlinker",
                    prefix / "lib/libckpt.a", "--end-no-unused-arguments"});
  }

  Arguments all = {"--start-no-unused-arguments"};
  append(all, added);
  all.emplace_back("--end-no-unused-arguments");
  append(all, passed);
  return all;
}

} // namespace ckpt::driver
