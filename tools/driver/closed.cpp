#include "closed.h"

#include <cstdlib>
#include <cstring>
#include <fstream>

namespace ckpt::driver {
namespace {

namespace fs = std::filesystem;

/// Linkers take a long option after one dash or two.
std::string withoutDashes(const std::string &option) {
  return after("--", option).value_or(after("-", option).value_or(""));
}

bool dropsUnusedCode(const Job &job) {
  bool drops = job.usesLto();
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
  return isOneOf(name, {"rdynamic", "E", "shared", "Bshareable", "r"}) ||
         after("@", option);
}

bool isSystemFile(const fs::path &path) {
  std::error_code absent;
  std::string real = fs::canonical(path, absent);
  return after("/usr/lib", real) || after("/lib", real);
}

bool isSharedLibrary(const fs::path &path) {
  return path.extension() == ".so" ||
         path.filename().string().find(".so.") != std::string::npos;
}

/// Whether the file holds the name dlopen. A search of its bytes works for
/// sources, objects, bitcode and archives alike.
bool mentionsDlopen(const fs::path &path) {
  constexpr size_t ChunkSize = 1 << 16, Overlap = sizeof "dlmopen";
  std::ifstream file(path, std::ios::binary);
  std::string chunk(Overlap + ChunkSize, '\0');
  while (file.read(&chunk[Overlap], ChunkSize).gcount() > 0) {
    for (std::string_view name : {"dlopen", "dlmopen"})
      if (memmem(chunk.data(), Overlap + file.gcount(), name.data(),
                 name.size()))
        return true;
    std::copy(chunk.end() - Overlap, chunk.end(), chunk.begin());
  }
  return false;
}

/// The system's libraries are taken not to have been built with ckpt.
bool mayLoadRegions(const fs::path &input) {
  std::error_code absent;
  return fs::is_regular_file(input, absent) && !isSystemFile(input) &&
         (isSharedLibrary(input) || mentionsDlopen(input));
}

/// Returns the values of a linker's option such as -l, joined to it or not.
Arguments valuesOf(const Arguments &arguments, const std::string &option) {
  Arguments values;
  for (auto word = arguments.begin(); word != arguments.end(); ++word)
    if (*word == option && word + 1 != arguments.end())
      values.push_back(word[1]);
    else if (std::optional<std::string> value = after(option, *word))
      values.push_back(*value);
  return values;
}

} // namespace

std::vector<fs::path> possibleInputs(const Arguments &arguments) {
  std::vector<fs::path> inputs(arguments.begin(), arguments.end());
  Arguments folders = valuesOf(arguments, "-L");
  folders.emplace_back("/usr/local/lib");
  const char *variable = std::getenv("LIBRARY_PATH");
  std::istringstream more(variable ? variable : "");
  for (std::string folder; std::getline(more, folder, ':');)
    folders.push_back(folder);

  for (const std::string &name : valuesOf(arguments, "-l"))
    for (fs::path folder : folders)
      for (const char *suffix : {".so", ".a"})
        inputs.push_back(folder /
                         after(":", name).value_or("lib" + name + suffix));
  return inputs;
}

bool prunesClosedProgram(const Job &job) {
  const Arguments &arguments = job.linkArguments();
  if (!job.links() || job.makesSharedLibrary() || !dropsUnusedCode(job) ||
      std::any_of(arguments.begin(), arguments.end(), opensProgram))
    return false;
  std::vector<fs::path> inputs = possibleInputs(arguments);
  return std::none_of(inputs.begin(), inputs.end(), mayLoadRegions);
}

std::vector<fs::path> ownSharedLibraries(const Job &job) {
  std::vector<fs::path> libraries;
  for (const fs::path &input : possibleInputs(job.linkArguments()))
    if (isSharedLibrary(input) && mayLoadRegions(input))
      libraries.push_back(input);
  return libraries;
}

} // namespace ckpt::driver
