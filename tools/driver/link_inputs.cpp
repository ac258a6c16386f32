#include "link_inputs.h"

#include <cstring>
#include <fstream>

namespace ckpt::driver {

namespace fs = std::filesystem;

/// Returns the values of a linker's option such as -l, joined to it or not.
static Arguments valuesOf(const Arguments &arguments,
                          const std::string &option) {
  Arguments values;
  for (auto word = arguments.begin(); word != arguments.end(); ++word)
    if (*word == option && word + 1 != arguments.end())
      values.push_back(word[1]);
    else if (std::optional<std::string> value = after(option, *word))
      values.push_back(*value);
  return values;
}

static bool isOwnFile(const fs::path &path) {
  std::error_code absent;
  std::string real = fs::canonical(path, absent);
  return fs::is_regular_file(real, absent) && !after("/usr/lib", real) &&
         !after("/lib", real);
}

std::vector<fs::path> ownInputs(const Job &job) {
  const Arguments &arguments = job.linkArguments();
  std::vector<fs::path> inputs;
  auto add = [&](const fs::path &path) {
    if (isOwnFile(path))
      inputs.push_back(path);
  };
  std::for_each(arguments.begin(), arguments.end(), add);

  Arguments folders = valuesOf(arguments, "-L");
  folders.emplace_back("/usr/local/lib");
  for (const std::string &name : valuesOf(arguments, "-l")) {
    // These are the system's, wherever the toolchain keeps them.
    if (isOneOf(name, {"c", "dl", "gcc", "gcc_eh", "gcc_s", "m", "pthread",
                       "rt", "stdc++"}))
      continue;
    for (fs::path folder : folders)
      for (const char *suffix : {".so", ".a"})
        add(folder / after(":", name).value_or("lib" + name + suffix));
  }
  return inputs;
}

bool isSharedLibrary(const fs::path &path) {
  return path.extension() == ".so" ||
         path.filename().string().find(".so.") != std::string::npos;
}

bool mentions(const fs::path &path,
              std::initializer_list<std::string_view> names) {
  // No name is longer than the overlap.
  constexpr size_t ChunkSize = 1 << 16, Overlap = 64;
  std::ifstream file(path, std::ios::binary);
  std::string chunk(Overlap + ChunkSize, '\0');
  while (file.read(&chunk[Overlap], ChunkSize).gcount() > 0) {
    for (std::string_view name : names)
      if (memmem(chunk.data(), Overlap + file.gcount(), name.data(),
                 name.size()))
        return true;
    std::copy(chunk.end() - Overlap, chunk.end(), chunk.begin());
  }
  return false;
}

} // namespace ckpt::driver
